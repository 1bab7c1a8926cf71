/** What every transport implements, and what it is given. */
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { HeaderEntries } from '#wire';
import type { Dispatcher } from '../../dispatch/dispatcher.js';
import type { ConnectedPeer } from '../../dispatch/responder.js';

/** A way for requests to reach the server's one port. */
export interface Transport {
  /** Whether a socket whose first read gave `bytes`, at least one, is for this transport. */
  claims(bytes: Buffer): boolean;
  /** Takes a socket that is paused, past any TLS handshake, and has those bytes still to be read. */
  serve(socket: Socket, peer: ConnectedPeer): Connection;
}

/** One client's connection, as a drain sees it. */
export interface Connection {
  /**
   * A `'plain'` client cannot be told to stop sending. One that speaks our extensions is
   * `'extended'`, then `'draining'` once it is told, and `'drained'` once it has confirmed.
   */
  readonly client: 'unknown' | 'plain' | 'extended' | 'draining' | 'drained';
  readonly closed: boolean;
  readonly hasUnsent: boolean;
  /** Asks the client to send no more on this connection, if it can be asked. */
  drain(): void;
  /** Sends what is written, then closes. */
  end(): void;
  destroy(): void;
}

export interface ConnectionOwner {
  readonly dispatcher: Dispatcher;
  /** What the server tells our clients about itself. */
  readonly hello: HeaderEntries;
  /** What it adds for a client that asks about a registered service, by that service's name. */
  readonly serviceHellos: ReadonlyMap<string, HeaderEntries>;
  readonly serving: boolean;
  /** While it is not serving: whether that is so of this worker alone. */
  readonly othersServe: boolean;
  /** The connection has closed, changed its `client`, or sent its last byte. */
  onChange(connection: Connection): void;
}

export function peerOf(socket: Socket): ConnectedPeer {
  const verified = socket instanceof TLSSocket && socket.authorized;
  const certificate = verified ? socket.getPeerX509Certificate() : undefined;
  const hostOf = (address = ''): string => address.replace(/^::ffff:/, '');
  const { localAddress, localPort } = socket;
  return {
    local: localPort ? { host: hostOf(localAddress), port: localPort } : undefined,
    host: hostOf(socket.remoteAddress),
    port: socket.remotePort ?? 0,
    ...(certificate && { certificate }),
  };
}
