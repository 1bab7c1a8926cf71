import { BINARY_VERSION } from '../protocol/binary.js';
import { COMPACT_ID } from '../protocol/compact.js';
import { MAX_NAME_BYTES, type ProtocolName } from '../protocol/protocol.js';
import { int32At } from '../protocol/scalars.js';
import { invalid, type WireError } from '../wire-error.js';

export type TransportName = 'header' | 'framed' | 'buffered';

export interface Dialect {
  readonly transport: TransportName;
  /** Undefined for THeader, where each message names its own. */
  readonly protocol: ProtocolName | undefined;
}

const HEADER_MAGIC = 0x0fff;
const HTTP = /^(GET |PUT |POST|HEAD|DELE|OPTI|PATC|CONN|TRAC|PRI |HTTP)/;

/** Names the protocol that four bytes belong to, if it is a well-known one other than ours. */
export function foreignProtocol(buf: Buffer, pos: number): WireError | undefined {
  const text = buf.toString('latin1', pos, pos + 4);
  if (HTTP.test(text)) return invalid('the peer speaks HTTP, not Thrift over TCP');
  if ((buf[pos] === 0x15 || buf[pos] === 0x16) && buf[pos + 1] === 3) {
    return invalid('the peer speaks TLS, and this end does not. Set `tls` on both or on neither');
  }
  if (text.startsWith('[1,"')) {
    return invalid("the peer speaks Thrift's JSON protocol; use the binary or the compact one");
  }
  if (/^[ -~][ -~\r\n\t]{3}$/.test(text)) {
    return invalid(`the peer sent text (${JSON.stringify(text)}…), not Thrift`);
  }
  return undefined;
}

/** The protocol whose versioned header starts at `pos`. */
export function protocolAt(buf: Buffer, pos: number): ProtocolName | undefined {
  if (buf[pos] === COMPACT_ID) return 'compact';
  return buf.readUInt16BE(pos) === BINARY_VERSION ? 'binary' : undefined;
}

/**
 * Tells a connection's dialect from its first six bytes, or gives undefined until it has enough.
 * `checkFrameSize` throws for a first word that no frame can have.
 */
export function detectDialect(
  buf: Buffer,
  pos: number,
  end: number,
  checkFrameSize: (buf: Buffer, pos: number) => void,
): Dialect | undefined {
  if (end - pos < 4) return undefined;
  const unframed = protocolAt(buf, pos);
  if (unframed) return { transport: 'buffered', protocol: unframed };

  // The word is the size of a frame or, in the old binary header, of a method's name.
  const word = int32At(buf, pos);
  const mayBeName = word > 0 && word <= MAX_NAME_BYTES;
  if (!mayBeName) checkFrameSize(buf, pos);
  if (end - pos < 6) return undefined;
  const next = buf.readUInt16BE(pos + 4);
  if (next === HEADER_MAGIC) return { transport: 'header', protocol: undefined };
  // In a frame, the old header starts with the high bytes of its name's length.
  const framed = next === 0 ? 'binary' : protocolAt(buf, pos + 4);
  if (framed) return { transport: 'framed', protocol: framed };
  if (mayBeName && /\w/.test(String.fromCharCode(next >> 8))) {
    return { transport: 'buffered', protocol: 'binary' };
  }
  const start = buf.toString('hex', pos, pos + 6);
  // Past `end` lie the bytes of some other read, which no error may quote.
  const foreign = foreignProtocol(buf.subarray(0, end), pos + 4);
  throw foreign ?? invalid(`the first bytes (0x${start}) are not Thrift`);
}
