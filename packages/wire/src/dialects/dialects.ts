import type { Protocol, ProtocolName } from '../protocol/protocol.js';
import { protocols } from '../protocol/protocols.js';
import { BufferedDialect } from './buffered.js';
import type { Dialect, TransportName } from './dialect.js';
import { FramedDialect } from './framed.js';
import { THeaderDialect } from './theader.js';

/** A dialect in the words of the client's options. */
export interface DialectChoice {
  readonly transport: TransportName;
  readonly protocol: ProtocolName;
}

const MAKERS: Record<TransportName, (protocol: Protocol) => Dialect> = {
  header: (protocol) => new THeaderDialect(protocol, false),
  framed: (protocol) => new FramedDialect(protocol),
  buffered: (protocol) => new BufferedDialect(protocol),
};

const made = new Map<string, Dialect>();

/** Equal choices give the same object. */
export function dialectOf({ transport, protocol }: DialectChoice): Dialect {
  const key = `${transport} ${protocol}`;
  let dialect = made.get(key);
  if (!dialect) made.set(key, (dialect = MAKERS[transport](protocols[protocol])));
  return dialect;
}
