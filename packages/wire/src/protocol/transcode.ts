import type { Reader } from '../io/reader.js';
import { tooDeep } from '../io/wire-error.js';
import type { Writer } from '../io/writer.js';
import type { ReadDelimiters, ReadEncoding, WriteDelimiters, WriteEncoding } from './protocol.js';
import { unknownWireType, WireType } from './wire-type.js';

const { stop, bool, i8, i16, i32, i64, double, string, uuid, struct, list, set, map } = WireType;

/** Where a value comes from, and where it goes. Without `to`, it is only stepped over. */
export interface Transcoding {
  readonly from: ReadEncoding & ReadDelimiters;
  readonly to: (WriteEncoding & WriteDelimiters) | undefined;
  /** Takes a string or a binary, which only a schema could tell apart. */
  copyString(r: Reader, w: Writer): void;
}

/** Copies one value that lies inside `depth` levels, going by the types that the wire gives. */
export function transcode(
  how: Transcoding,
  r: Reader,
  w: Writer,
  type: number,
  depth: number,
): void {
  const { from, to } = how;
  let value: unknown;
  switch (type) {
    case bool:
      value = from.readBool(r);
      return to?.writeBool(w, value);
    case i8:
      value = from.readI8(r);
      return to?.writeI8(w, value);
    case i16:
      value = from.readI16(r);
      return to?.writeI16(w, value);
    case i32:
      value = from.readI32(r);
      return to?.writeI32(w, value);
    case i64:
      value = from.readI64(r);
      return to?.writeI64(w, value);
    case double:
      value = from.readDouble(r);
      return to?.writeDouble(w, value);
    case uuid:
      value = from.readUuid(r);
      return to?.writeUuid(w, value);
    case string:
      return how.copyString(r, w);
    default:
  }
  if (depth >= r.maxDepth) throw tooDeep(r.maxDepth);
  if (type === struct) return transcodeStruct(how, r, w, depth + 1);
  if (type === list || type === set) return transcodeList(how, r, w, depth + 1);
  if (type === map) return transcodeMap(how, r, w, depth + 1);
  throw unknownWireType(type);
}

function transcodeStruct(how: Transcoding, r: Reader, w: Writer, depth: number): void {
  const { from, to } = how;
  from.readStructBegin(r);
  to?.writeStructBegin(w);
  for (let lastId = 0, type; (type = from.readFieldBegin(r, lastId)) !== stop;) {
    const id = r.fieldId;
    if (type === bool) {
      const value = from.readBoolField(r);
      to?.writeBoolField(w, value, id, lastId);
    } else {
      to?.writeFieldBegin(w, type, id, lastId);
      transcode(how, r, w, type, depth);
    }
    from.readFieldEnd(r);
    to?.writeFieldEnd(w);
    lastId = id;
  }
  to?.writeFieldStop(w);
}

function transcodeList(how: Transcoding, r: Reader, w: Writer, depth: number): void {
  const { from, to } = how;
  const count = from.readListBegin(r);
  const { elementType } = r;
  to?.writeListBegin(w, elementType, count);
  for (let i = 0; i < count; i++) {
    from.readElementBegin(r);
    to?.writeElementBegin(w);
    transcode(how, r, w, elementType, depth);
  }
  from.readListEnd(r);
  to?.writeListEnd(w);
}

function transcodeMap(how: Transcoding, r: Reader, w: Writer, depth: number): void {
  const { from, to } = how;
  const count = from.readMapBegin(r);
  const { keyType, elementType } = r;
  to?.writeMapBegin(w, keyType, elementType, count);
  for (let i = 0; i < count; i++) {
    from.readKeyBegin(r, i);
    to?.writeKeyBegin(w, keyType);
    transcode(how, r, w, keyType, depth);
    from.readKeyEnd(r);
    to?.writeKeyEnd(w, keyType);
    transcode(how, r, w, elementType, depth);
  }
  from.readMapEnd(r);
  to?.writeMapEnd(w);
}
