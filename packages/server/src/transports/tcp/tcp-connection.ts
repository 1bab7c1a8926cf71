import { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Peer } from '#interface';
import { errorText, formatHostPort, nextTurn } from '#support';
import {
  Header,
  Inbox,
  MessageTimer,
  numberIn,
  Outbox,
  readDirectly,
  Reader,
  WireError,
  type Dialect,
  type Failure,
  type HeaderEntries,
  type SaslLogin,
} from '#wire';
import type { Dispatcher } from '../../dispatch/dispatcher.js';
import type { IncomingCall } from '../../dispatch/incoming-call.js';
import { RequestReader } from '../../dispatch/request-reader.js';
import type { Outcome, Responder } from '../../dispatch/responder.js';
import { ConnectionMemory } from '../connection/connection-memory.js';
import type { Connection, ConnectionOwner } from '../connection/connection.js';
import { RepliesAsFinished, RepliesInOrder, type Replies } from './replies.js';

const reader = new Reader();

/** One client's socket: it reads requests in whatever dialect they come, and answers in the same. */
export class TcpConnection implements Connection, Responder {
  client: Connection['client'] = 'unknown';
  readonly peer: Peer;
  maxReplyBytes: number;

  readonly #owner: ConnectionOwner;
  readonly #dispatcher: Dispatcher;
  readonly #socket: Duplex;
  readonly #outbox: Outbox;
  readonly #inbox: Inbox;
  readonly #requests: RequestReader;
  readonly #messageTimer: MessageTimer;
  readonly #memory: ConnectionMemory;
  readonly #maxInflatedBytes: number;
  #replies: Replies | undefined;
  /** Under `inOrder`, the call that the next one waits for. */
  #sole: IncomingCall | undefined;
  /** That of control frames, for a client that speaks our extensions. */
  #controlDialect: Dialect | undefined;
  /** `'ending'`: the client has sent its last byte. */
  #state: 'open' | 'ending' | 'closed' = 'open';
  /** Requests are left unread while `'blocked'` by earlier ones, or `'starved'` of memory. */
  #flow: 'idle' | 'reading' | 'blocked' | 'starved' = 'idle';

  constructor(socket: Duplex, peer: Peer, owner: ConnectionOwner, login?: SaslLogin) {
    const { dispatcher } = owner;
    const { limits } = dispatcher.settings;
    this.peer = peer;
    this.maxReplyBytes = limits.maxMessageBytes;
    this.#maxInflatedBytes = Math.min(limits.maxMessageBytes, dispatcher.memory.largest);
    this.#owner = owner;
    this.#dispatcher = dispatcher;
    this.#socket = socket;
    this.#outbox = new Outbox(socket, () => {
      dispatcher.scheduler.resume(this);
      this.#unblock();
    });
    this.#inbox = new Inbox(limits);
    this.#requests = new RequestReader(dispatcher, this, login);
    this.#messageTimer = new MessageTimer(limits.messageTimeoutMs, () =>
      this.#reject(`a message stayed incomplete for ${limits.messageTimeoutMs} ms`),
    );
    this.#memory = new ConnectionMemory(dispatcher.memory, limits.messageTimeoutMs, (why) =>
      this.#reject(why),
    );
    socket.allowHalfOpen = true;
    socket.on('drain', () => this.#countUnsent());
    socket.on('data', (chunk: Buffer) => {
      this.#inbox.push(chunk, chunk.length);
      this.#read();
    });
    if (socket instanceof Socket && !('encrypted' in socket)) {
      readDirectly(socket, this.#inbox, () => this.#read());
    }
    socket.on('end', () => {
      this.#state = 'ending';
      if (this.#sole?.oneway === false) this.#sole.abandon('CANCELLED');
      this.#read();
    });
    socket.on('close', () => this.#onClose());
    socket.resume();
  }

  get closed(): boolean {
    return this.#state === 'closed';
  }

  get congested(): boolean {
    return this.#outbox.congested;
  }

  get unsentBytes(): number {
    return this.#memory.unsentBytes;
  }

  get hasUnsent(): boolean {
    return this.#socket.writableLength > 0;
  }

  drain(): void {
    if (this.client !== 'extended') return;
    this.client = 'draining';
    const { othersServe, hello } = this.#owner;
    const scope = othersServe ? { [Header.worker]: hello[Header.worker]! } : undefined;
    this.#controlDialect!.sendControl(this.#outbox, 'drain', scope);
  }

  end(): void {
    this.#outbox.flush();
    this.#socket.end(() => this.#owner.onChange(this));
  }

  destroy(): void {
    this.#socket.destroy();
    this.#onClose();
  }

  respond(call: IncomingCall, outcome: Outcome, value: unknown): Failure | undefined {
    const failure = this.#replies!.send(call, outcome, value);
    this.#countUnsent();
    if (this.#flow === 'blocked') this.#unblock();
    else if (this.#state === 'ending' && this.#flow === 'idle') this.#endIfAnswered();
    return failure;
  }

  #read(): void {
    if (this.#state === 'closed') return;
    const inbox = this.#inbox;
    let progressed = false;
    this.#flow = 'reading';
    this.#requests.arrived();
    try {
      for (;;) {
        if (this.#mustWait()) return this.#block();
        if (!inbox.next()) break;
        progressed = true;
        if (inbox.owned) this.#memory.setPartial(0);
        this.#receive();
      }
    } catch (error) {
      return this.#reject(errorText(error));
    } finally {
      reader.release();
    }
    this.#flow = 'idle';
    if (this.#state !== 'open') return this.#onLastRequest();
    this.#messageTimer.update(inbox.partial, progressed);
    if (!inbox.partial) return;
    this.#memory.setPartial(inbox.heldBytes);
    if (this.#memory.mayRead(inbox.expectedBytes, () => this.#readOn())) return;
    this.#flow = 'starved';
    this.#socket.pause();
  }

  /** Less than the stream's own high-water mark is not counted, since no event tells when it left. */
  #countUnsent(): void {
    const socket = this.#socket;
    const written = socket.writableNeedDrain ? socket.writableLength : 0;
    this.#memory.setUnsent(written + (this.#replies?.heldBytes ?? 0));
  }

  #mustWait(): boolean {
    return this.#outbox.congested || this.#replies?.full === true || this.#sole !== undefined;
  }

  #block(): void {
    this.#flow = 'blocked';
    this.#messageTimer.stop();
    this.#socket.pause();
  }

  #unblock(): void {
    if (this.#flow !== 'blocked' || this.#mustWait()) return;
    this.#readOn();
  }

  #readOn(): void {
    this.#flow = 'idle';
    // Later, since what made room may be part of another connection's read.
    void nextTurn().then(() => {
      this.#socket.resume();
      this.#read();
    });
  }

  #receive(): void {
    const inbox = this.#inbox;
    const requests = this.#requests;
    const hasPayload = inbox.open();
    const { dialect, entries, seqId } = inbox.envelope;
    if (!hasPayload) return this.#control(dialect, entries, seqId);
    requests.useHeaders(entries);
    if (this.#replies === undefined) {
      this.#identify(dialect, dialect.concurrent && requests.headers.speaksExtensions);
    }
    try {
      inbox.readPayload(reader, this.#maxInflatedBytes);
    } catch (error) {
      const { code, message } = error as WireError;
      return requests.refuse(seqId, dialect, { code, message, executed: 'no' });
    }
    const call = requests.read(reader, dialect);
    if (call.state === 'ended') return;
    if (this.client === 'plain' && this.#dispatcher.settings.inOrder) this.#waitFor(call);
    if (call.oneway) return;
    call.listed = true;
    this.#replies!.add(call);
  }

  #waitFor(call: IncomingCall): void {
    this.#sole = call;
    void call.answered.then(() => {
      this.#sole = undefined;
      this.#unblock();
    });
  }

  /** The first message settles what kind of client this is. */
  #identify(dialect: Dialect, speaksExtensions: boolean, service = ''): void {
    this.client = speaksExtensions ? 'extended' : 'plain';
    this.#replies = new (speaksExtensions ? RepliesAsFinished : RepliesInOrder)(this.#outbox);
    if (!speaksExtensions) return;
    this.#controlDialect = dialect;
    // Before the hello, which is what a new connection waits for to send its first call.
    if (!this.#owner.serving) this.drain();
    const { hello, serviceHellos } = this.#owner;
    dialect.sendControl(this.#outbox, 'hello', { ...hello, ...serviceHellos.get(service) });
  }

  #control(dialect: Dialect, entries: HeaderEntries, seqId: number): void {
    const kind = entries[Header.control];
    if (kind === 'hello' && this.#replies === undefined)
      this.#identify(dialect, true, entries[Header.service]);
    if (!(this.#replies instanceof RepliesAsFinished)) {
      throw new WireError('INVALID_DATA', 'it sent a THeader frame with no message in it');
    }
    if (kind === 'hello') {
      const accepted = numberIn(entries, Header.maxBytes) ?? Infinity;
      this.maxReplyBytes = Math.min(this.maxReplyBytes, accepted);
    } else if (kind === 'ping') {
      dialect.sendControl(this.#outbox, 'pong', this.#owner.hello, seqId);
    } else if (kind === 'cancel') {
      const call = this.#replies.bySeqId.get(seqId);
      if (call !== undefined) this.#abandon(call, entries[Header.code] === 'DEADLINE_EXCEEDED');
    } else if (kind === 'drained') {
      this.client = 'drained';
      this.#owner.onChange(this);
    }
  }

  /**
   * TCP does not tell a client that has gone from one that closed only its sending side. Ours never
   * do the latter, so their calls are cancelled. Another stack's may, so every request of its is
   * still run and answered, and only the signals abort. If it has gone, the first reply shows that.
   */
  #onLastRequest(): void {
    this.#messageTimer.stop();
    if (this.client !== 'plain') this.#abandonAll();
    else for (const call of this.#calls()) if (call.state !== 'ended') call.abandon('CANCELLED');
    this.#endIfAnswered();
  }

  #calls(): IncomingCall[] {
    return [...(this.#replies?.calls() ?? [])];
  }

  #abandon(call: IncomingCall, timedOut = performance.now() >= call.deadline): void {
    this.#dispatcher.abandon(call, timedOut ? 'DEADLINE_EXCEEDED' : 'CANCELLED');
  }

  #abandonAll(): void {
    for (const call of this.#calls()) this.#abandon(call);
  }

  #endIfAnswered(): void {
    if (!this.#replies?.size) this.end();
  }

  /** Ends a connection whose bytes make no sense. Replies that are ready still leave. */
  #reject(why: string): void {
    const { logger } = this.#dispatcher.settings;
    logger.warn(`Closed the connection from ${formatHostPort(this.peer)}: ${why}`);
    this.#outbox.flush();
    this.destroy();
  }

  #onClose(): void {
    if (this.#state === 'closed') return;
    this.#state = 'closed';
    this.#messageTimer.stop();
    this.#memory.close();
    this.#abandonAll();
    this.#owner.onChange(this);
  }
}
