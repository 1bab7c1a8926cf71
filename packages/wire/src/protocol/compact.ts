/** TCompactProtocol: zigzag varints, field ids as deltas, and bools inside their field's header. */
import type { Reader } from '../io/reader.js';
import { invalid, truncated, type WireError } from '../io/wire-error.js';
import type { Writer } from '../io/writer.js';
import { readKeyText } from './key-text.js';
import { checkMessageType, checkNameLength, type Encoding } from './protocol.js';
import {
  asBinary,
  asBool,
  asDouble,
  asI16,
  asI32,
  asI64,
  asString,
  readBytes,
  readI8,
  readUuid,
  writeByte,
  writeBytes,
  writeFieldStop,
  writeI8,
  writeUuid,
} from './scalars.js';
import { placeShortText, readText, writeUtf8 } from './text.js';
import { FROM_COMPACT, TO_COMPACT } from './wire-type.js';

/** The first byte of a message. */
export const COMPACT_ID = 0x82;
const VERSION = 1;
const TRUE = 1;
const FALSE = 2;

/** Checks the first two bytes of a message, and gives its type. */
export function compactMessageType(id: number, versionAndType: number): number {
  if (id !== COMPACT_ID) {
    const start = id.toString(16);
    throw invalid(`the message starts with 0x${start}, not with the compact protocol's 0x82`);
  }
  const version = versionAndType & 0x1f;
  if (version !== VERSION) throw invalid(`compact protocol version ${version} is not supported`);
  return checkMessageType(versionAndType >> 5);
}

export function varintTooLong(): WireError {
  return invalid('a variable-length integer is too long for its type');
}

function writeVarint(w: Writer, value: number): void {
  w.reserve(5);
  const buf = w.buf;
  let pos = w.pos;
  for (; (value & ~0x7f) !== 0; value >>>= 7) buf[pos++] = value | 0x80;
  buf[pos] = value;
  w.pos = pos + 1;
}

/** As a signed 32-bit integer. */
function readVarint(r: Reader): number {
  const { buf, end } = r;
  let pos = r.pos;
  let value = 0;
  for (let shift = 0; pos < end; shift += 7) {
    const byte = buf[pos++]!;
    if (shift === 28 && byte > 0x0f) throw varintTooLong();
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) {
      r.pos = pos;
      return value;
    }
  }
  throw truncated();
}

function writeZigzag(w: Writer, value: number): void {
  writeVarint(w, (value << 1) ^ (value >> 31));
}

function readZigzag(r: Reader): number {
  const value = readVarint(r);
  return (value >>> 1) ^ -(value & 1);
}

function writeFieldHeader(w: Writer, code: number, id: number, lastId: number): void {
  const delta = id - lastId;
  if (delta > 0 && delta <= 15) return writeByte(w, (delta << 4) | code);
  writeByte(w, code);
  writeZigzag(w, id);
}

const scratch = new DataView(new ArrayBuffer(8));

/** In two 32-bit halves: arithmetic on a bigint would allocate at each step. */
function writeI64(w: Writer, value: unknown): void {
  scratch.setBigInt64(0, asI64(value));
  const top = scratch.getInt32(0);
  const bottom = scratch.getInt32(4);
  const sign = top >> 31;
  let high = ((top << 1) | (bottom >>> 31)) ^ sign;
  let low = (bottom << 1) ^ sign;
  w.reserve(10);
  const buf = w.buf;
  let pos = w.pos;
  while (high !== 0 || (low & ~0x7f) !== 0) {
    buf[pos++] = low | 0x80;
    low = (low >>> 7) | (high << 25);
    high >>>= 7;
  }
  buf[pos] = low;
  w.pos = pos + 1;
}

function readI64(r: Reader): bigint {
  const { buf, end } = r;
  let pos = r.pos;
  let high = 0;
  let low = 0;
  for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
    if (pos >= end) throw truncated();
    byte = buf[pos++]!;
    if (shift === 63 && byte > 1) throw varintTooLong();
    const bits = byte & 0x7f;
    if (shift < 32) low |= bits << shift;
    else high |= bits << (shift - 32);
    if (shift === 28) high = bits >> 4;
  }
  r.pos = pos;
  const sign = -(low & 1);
  scratch.setInt32(0, (high >>> 1) ^ sign);
  scratch.setInt32(4, ((low >>> 1) | (high << 31)) ^ sign);
  return scratch.getBigInt64(0);
}

export const compact: Encoding = {
  writeMessageBegin(w, name, type, seqId) {
    writeByte(w, COMPACT_ID);
    writeByte(w, (type << 5) | VERSION);
    writeVarint(w, seqId | 0);
    writeVarint(w, name.length);
    writeBytes(w, name);
  },
  readMessageBegin(r, into) {
    const pos = r.take(2);
    into.type = compactMessageType(r.buf[pos]!, r.buf[pos + 1]!);
    into.seqId = readVarint(r);
    into.nameStart = r.take(checkNameLength(readVarint(r)));
    into.nameEnd = r.pos;
    into.strict = true;
  },

  writeFieldBegin(w, type, id, lastId) {
    writeFieldHeader(w, TO_COMPACT[type]!, id, lastId);
  },
  writeBoolField(w, value, id, lastId) {
    writeFieldHeader(w, asBool(value) ? TRUE : FALSE, id, lastId);
  },
  writeFieldStop,
  readFieldBegin(r, lastId) {
    const byte = r.buf[r.take(1)]!;
    const code = byte & 0x0f;
    if (code === 0) return 0;
    r.fieldId = byte > 0x0f ? lastId + (byte >> 4) : readZigzag(r);
    r.fieldIsTrue = code === TRUE;
    return FROM_COMPACT[code]!;
  },
  readBoolField: (r) => r.fieldIsTrue,

  writeListBegin(w, elementType, count) {
    writeByte(w, (Math.min(count, 15) << 4) | TO_COMPACT[elementType]!);
    if (count >= 15) writeVarint(w, count);
  },
  readListBegin(r) {
    const byte = r.buf[r.take(1)]!;
    r.elementType = FROM_COMPACT[byte & 0x0f]!;
    return r.checkCount(byte < 0xf0 ? byte >> 4 : readVarint(r));
  },
  writeMapBegin(w, keyType, valueType, count) {
    writeVarint(w, count);
    if (count > 0) writeByte(w, (TO_COMPACT[keyType]! << 4) | TO_COMPACT[valueType]!);
  },
  readMapBegin(r) {
    const count = r.checkCount(readVarint(r));
    const types = count === 0 ? 0 : r.buf[r.take(1)]!;
    r.keyType = FROM_COMPACT[types >> 4]!;
    r.elementType = FROM_COMPACT[types & 0x0f]!;
    return count;
  },

  writeBool(w, value) {
    writeByte(w, asBool(value) ? TRUE : FALSE);
  },
  writeI8,
  writeI16(w, value) {
    writeZigzag(w, asI16(value));
  },
  writeI32(w, value) {
    writeZigzag(w, asI32(value));
  },
  writeI64,
  writeDouble(w, value) {
    w.reserve(8);
    w.view.setFloat64(w.pos, asDouble(value), true);
    w.pos += 8;
  },
  writeString(w, value) {
    const text = asString(value);
    const length = placeShortText(w, text, 1);
    if (length < 0) return writeUtf8(w, text, writeVarint);
    w.buf[w.pos] = length;
    w.pos += 1 + length;
  },
  writeBinary(w, value) {
    const bytes = asBinary(value);
    writeVarint(w, bytes.length);
    writeBytes(w, bytes);
  },
  writeUuid,

  // Some peers write false as 0 and others as 2.
  readBool: (r) => r.buf[r.take(1)] === TRUE,
  readI8,
  readI16: (r) => asI16(readZigzag(r)),
  readI32: readZigzag,
  readI64,
  readDouble: (r) => r.view.getFloat64(r.take(8), true),
  readString: (r) => readText(r, readVarint(r)),
  readStringKey: (r) => readKeyText(r, readVarint(r)),
  readBinary: (r) => readBytes(r, readVarint(r)),
  readUuid,
};
