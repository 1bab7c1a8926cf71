import type { Reader } from '../io/reader.js';
import { truncated } from '../io/wire-error.js';
import { DEFAULT_MAX_DEPTH } from '../io/writer.js';
import { binary, BINARY_VERSION } from './binary.js';
import { compact, COMPACT_ID } from './compact.js';
import type { Encoding, Protocol, ProtocolName } from './protocol.js';
import { writeByte } from './scalars.js';
import { Scanner } from './scanner.js';
import { WireType } from './wire-type.js';

/** The fields of TApplicationException. */
const MESSAGE_FIELD = 1;
const TYPE_FIELD = 2;

/** Adds what is the same for every encoding. */
function protocolOf(name: ProtocolName, encoding: Encoding): Protocol {
  const limits = { maxDepth: DEFAULT_MAX_DEPTH };
  const scanner = new Scanner(name, limits);

  function skip(r: Reader, type: number, depth: number): void {
    limits.maxDepth = r.maxDepth;
    scanner.begin(type, depth);
    if (!scanner.scan(r.buf, r.pos, r.end)) throw truncated();
    r.pos += scanner.size;
  }

  function skipField(r: Reader, type: number, depth: number): void {
    if (type === WireType.bool) encoding.readBoolField(r);
    else skip(r, type, depth);
  }

  return {
    name,
    ...encoding,
    skip,
    skipField,
    writeApplicationException(w, type, message) {
      encoding.writeFieldBegin(w, WireType.string, MESSAGE_FIELD, 0);
      encoding.writeString(w, message);
      encoding.writeFieldBegin(w, WireType.i32, TYPE_FIELD, MESSAGE_FIELD);
      encoding.writeI32(w, type);
      writeByte(w, WireType.stop);
    },
    readApplicationException(r) {
      const exception = { type: 0, message: '' };
      for (let id = 0; ;) {
        const type = encoding.readFieldBegin(r, id);
        if (type === WireType.stop) return exception;
        id = r.fieldId;
        if (id === MESSAGE_FIELD && type === WireType.string) {
          exception.message = encoding.readString(r);
        } else if (id === TYPE_FIELD && type === WireType.i32) {
          exception.type = encoding.readI32(r);
        } else skipField(r, type, 1);
      }
    },
  };
}

export const protocols: Readonly<Record<ProtocolName, Protocol>> = {
  binary: protocolOf('binary', binary),
  compact: protocolOf('compact', compact),
};

/** The protocol whose versioned header starts at `pos`. */
export function protocolAt(buf: Buffer, pos: number): ProtocolName | undefined {
  if (buf[pos] === COMPACT_ID) return 'compact';
  return buf.readUInt16BE(pos) === BINARY_VERSION ? 'binary' : undefined;
}
