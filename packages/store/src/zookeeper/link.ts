import type { Socket } from 'node:net';
import zookeeper from 'node-zookeeper-client';
import { errorText, formatHostPort, type HostPort } from '#support';
import { StoreError } from '../tree/store.js';

/** Requests that may wait for their answers at once. Past it, ZooKeeper is not keeping up. */
const MAX_PENDING = 20_000;
const MAX_XID = 2 ** 31 - 1;

/** What it takes to go on with a session over another connection. */
export interface SessionTicket {
  readonly id: Buffer;
  readonly password: Buffer;
  /** The newest transaction seen. A server that is behind it turns us away. */
  readonly zxid: Buffer;
}

export interface LinkOptions {
  readonly server: HostPort;
  readonly sessionTimeoutMs: number;
  readonly handshakeTimeoutMs: number;
  /** Absent for a new session. */
  readonly resume: SessionTicket | undefined;
  /** `user:password`, for the digest scheme. */
  readonly auth: string | undefined;
  onOpen(): void;
  /** Called once, opened or not, unless the link is ended by `destroy` or `closeSession`. */
  onLost(problem: string, sessionExpired: boolean): void;
}

/** The private parts of node-zookeeper-client 1.1.3 that we reach into; hence its exact version. */
interface ConnectionManager {
  socket: Socket;
  xid: number;
  zxid: Buffer;
  connectTimeoutHandler: NodeJS.Timeout | undefined;
  findNextServer(use: (server: HostPort) => void): void;
  onSocketData(chunk: Buffer): void;
}

export type Answer<T> = (error: Error | zookeeper.Exception | null, value: T) => void;

/**
 * One TCP connection to one server, with a client object of its own that is thrown away with it.
 * The library's reconnection never runs, so neither half a reply nor a queued request can reach
 * the next connection.
 */
export class Link {
  /** When the last request that got an answer was sent: the session was alive after that. */
  confirmedAt = performance.now();
  readonly #options: LinkOptions;
  readonly #client: zookeeper.Client;
  readonly #manager: ConnectionManager;
  readonly #pending = new Set<(error: StoreError) => void>();
  #state: 'handshake' | 'open' | 'closing' | 'ended' = 'handshake';
  #deadline: NodeJS.Timeout;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(options: LinkOptions) {
    this.#options = options;
    const { server, resume, handshakeTimeoutMs } = options;
    // The library cannot parse an IPv6 address, so it gets its server from `findNextServer`.
    this.#client = zookeeper.createClient('unused', {
      sessionTimeout: Math.ceil(options.sessionTimeoutMs),
      retries: 0,
      ...(resume && { sessionId: resume.id, sessionPassword: resume.password }),
    });
    const manager = (this.#client as unknown as { connectionManager: ConnectionManager })
      .connectionManager;
    this.#manager = manager;
    manager.findNextServer = (use) => use(server);
    manager.xid = 1; // A throttling server is reported to stall on 0.
    if (resume) manager.zxid = resume.zxid;

    this.#client.once('connected', () => this.#opened());
    this.#client.once('expired', () => this.#lose('the session has expired', true));
    this.#client.once('authenticationFailed', () => this.#lose('it refused our credentials'));
    this.#client.connect();
    clearTimeout(manager.connectTimeoutHandler); // It covers the TCP connect only.
    this.#deadline = this.#loseAfter(handshakeTimeoutMs);

    manager.socket
      .removeAllListeners('data')
      .removeAllListeners('close')
      .on('data', (chunk: Buffer) => this.#receive(chunk))
      .on('error', (error) => this.#lose(errorText(error)))
      .on('close', () => this.#lose('it closed the connection'));
  }

  get ticket(): SessionTicket {
    const client = this.#client;
    const zxid = Buffer.from(this.#manager.zxid);
    return { id: client.getSessionId(), password: client.getSessionPassword(), zxid };
  }

  /** As granted by the server, once the link is open. */
  get sessionTimeoutMs(): number {
    return this.#client.getSessionTimeout();
  }

  get localAddress(): string | undefined {
    return this.#manager.socket.localAddress;
  }

  /**
   * Sends one request, and rejects with the library's exception if the server refuses it. Answers
   * come in order, so the deadline on silence is a deadline for every request.
   */
  request<T>(send: (client: zookeeper.Client, answer: Answer<T>) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#state !== 'open') throw this.#noAnswer('the connection has ended');
      if (this.#pending.size >= MAX_PENDING) throw this.#noAnswer('too many requests are waiting');
      const sentAt = performance.now();
      send(this.#client, (error, value) => {
        this.#pending.delete(reject);
        this.confirmedAt = sentAt;
        // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- the library's own kind
        if (error) reject(error);
        else resolve(value);
      });
      this.#pending.add(reject);
    });
  }

  /** Asks the server to end the session, and waits at most `timeoutMs` for it to hang up. */
  async closeSession(timeoutMs: number): Promise<void> {
    if (this.#state !== 'open') return this.destroy();
    this.#state = 'closing';
    clearTimeout(this.#deadline);
    this.#deadline = this.#loseAfter(timeoutMs);
    this.#client.close();
    await new Promise((resolve) => this.#manager.socket.once('close', resolve));
  }

  destroy(problem = 'the connection was closed'): void {
    this.#state = 'ended';
    clearTimeout(this.#deadline);
    clearInterval(this.#heartbeat);
    this.#manager.socket.destroy();
    for (const reject of this.#pending) reject(this.#noAnswer(problem));
    this.#pending.clear();
  }

  #opened(): void {
    this.#state = 'open';
    const { auth } = this.#options;
    // Before any request: the server takes a connection's packets in order.
    if (auth !== undefined) this.#client.addAuthInfo('digest', Buffer.from(auth));
    // Two thirds, as in ZooKeeper's own client, leave a third to resume the session elsewhere.
    clearTimeout(this.#deadline);
    this.#deadline = this.#loseAfter((this.sessionTimeoutMs * 2) / 3);
    // The library's own pings report no answer. A refusal is as good an answer as any.
    this.#heartbeat = setInterval(() => {
      this.request((client, answer) => client.exists('/', answer)).catch(() => {});
    }, this.sessionTimeoutMs / 4);
    // Not on the library's stack, where it has yet to finish the handshake.
    queueMicrotask(() => this.#state === 'open' && this.#options.onOpen());
  }

  #receive(chunk: Buffer): void {
    if (this.#state === 'ended') return;
    if (this.#state === 'open') this.#deadline.refresh();
    // Well before the limit, since requests that are queued now get their numbers later.
    if (this.#manager.xid > MAX_XID - 2 * MAX_PENDING) this.#manager.xid = 1;
    try {
      this.#manager.onSocketData(chunk);
    } catch (error) {
      // Such as an error code newer than the library, or a server that is not ZooKeeper.
      this.#lose(`its answer was not understood (${errorText(error)})`);
    }
  }

  #loseAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => this.#lose(`no answer for ${Math.round(ms)} ms`), ms);
  }

  #lose(problem: string, sessionExpired = false): void {
    const expected = this.#state === 'closing' || this.#state === 'ended';
    this.destroy(problem);
    if (!expected) this.#options.onLost(problem, sessionExpired);
  }

  #noAnswer(problem: string): StoreError {
    const server = formatHostPort(this.#options.server);
    return new StoreError('DISCONNECTED', `ZooKeeper at ${server} did not answer: ${problem}.`);
  }
}
