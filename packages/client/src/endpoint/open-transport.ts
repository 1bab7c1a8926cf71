import { HttpDialect } from '#wire';
import { HttpTransport } from '../transports/http/http-transport.js';
import { TcpTransport } from '../transports/tcp/tcp-transport.js';
import type { StatusListener, Target, Transport } from '../transports/transport.js';

/** The transport that reaches `target`. It connects only when it is given an attempt. */
export function openTransport(target: Target, onStatus: StatusListener): Transport {
  const Kind = target.dialect instanceof HttpDialect ? HttpTransport : TcpTransport;
  return new Kind(target, onStatus);
}
