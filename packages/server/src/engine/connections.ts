import type { Socket } from 'node:net';
import { createServer as createTlsServer, type Server as TlsServer } from 'node:tls';
import { errorText } from '#support';
import type { HeaderEntries } from '#wire';
import { Connection, type ConnectionOwner } from './connection.js';
import type { Dispatcher } from './dispatcher.js';

/** Notices a client whose host vanished while its connection was idle. */
const KEEP_ALIVE_MS = 60_000;

const WARN_EVERY_MS = 10_000;

interface Wait {
  readonly holds: (connection: Connection) => boolean;
  /** The connections that held it when they were last counted. */
  readonly left: Set<Connection>;
  readonly resolve: () => void;
}

/** All the connections of one process. */
export class Connections implements ConnectionOwner {
  readonly dispatcher: Dispatcher;
  hello: HeaderEntries = {};
  serving = true;
  readonly all = new Set<Connection>();
  /** Every socket, also those still in their TLS handshake. */
  readonly #sockets = new Set<Socket>();
  readonly #tls: TlsServer | undefined;
  readonly #waits = new Set<Wait>();
  #warnedAt = -Infinity;

  constructor(dispatcher: Dispatcher) {
    this.dispatcher = dispatcher;
    const { tls, limits, logger } = dispatcher.settings;
    if (tls === undefined) return;
    const options = { handshakeTimeout: limits.messageTimeoutMs, ...tls };
    this.#tls = createTlsServer(options, (socket) => this.#add(socket));
    this.#tls.on('tlsClientError', (error, socket) => {
      logger.debug(`A TLS handshake failed: ${errorText(error)}`);
      socket.destroy();
    });
  }

  accept(socket: Socket): void {
    const { limits, logger } = this.dispatcher.settings;
    if (this.#sockets.size >= limits.maxConnections) {
      socket.destroy();
      if (performance.now() - this.#warnedAt < WARN_EVERY_MS) return;
      this.#warnedAt = performance.now();
      logger.warn(
        `Refusing connections: ${limits.maxConnections} are open (limits.maxConnections).`,
      );
      return;
    }
    this.#sockets.add(socket);
    socket.on('close', () => this.#sockets.delete(socket));
    socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
    if (this.#tls === undefined) this.#add(socket);
    else this.#tls.emit('connection', socket);
  }

  /** Resolves once `holds` is true of no connection. */
  untilNone(holds: (connection: Connection) => boolean): Promise<void> {
    return new Promise((resolve) => this.#check({ holds, left: new Set(), resolve }));
  }

  onChange(connection: Connection): void {
    if (connection.state === 'closed') this.all.delete(connection);
    for (const wait of this.#waits) {
      if (connection.state === 'closed' || !wait.holds(connection)) wait.left.delete(connection);
      if (wait.left.size === 0) this.#check(wait);
    }
  }

  destroyAll(): void {
    for (const connection of this.all) connection.destroy();
    for (const socket of this.#sockets) socket.destroy();
  }

  #add(socket: Socket): void {
    this.all.add(new Connection(socket, this));
  }

  #check(wait: Wait): void {
    for (const connection of this.all) if (wait.holds(connection)) wait.left.add(connection);
    if (wait.left.size > 0) return void this.#waits.add(wait);
    this.#waits.delete(wait);
    wait.resolve();
  }
}
