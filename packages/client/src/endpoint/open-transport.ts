import { TcpTransport } from '../transports/tcp/tcp-transport.js';
import type { StatusListener, Target, Transport } from '../transports/transport.js';

/** The transport that reaches `target`. It connects only when it is given an attempt. */
export function openTransport(target: Target, onStatus: StatusListener): Transport {
  return new TcpTransport(target, onStatus);
}
