import type { Reader } from '../io/reader.js';
import { invalid } from '../io/wire-error.js';
import type { Writer } from '../io/writer.js';

export type ProtocolName = 'binary' | 'compact';

export const MessageType = { call: 1, reply: 2, exception: 3, oneway: 4 } as const;

/** Far above any `Service:method`, and low enough to tell a name's length from other bytes. */
export const MAX_NAME_BYTES = 4096;

/** The start of a message. The name stays in the reader's buffer: no string is made. */
export interface MessageHead {
  type: number;
  seqId: number;
  nameStart: number;
  nameEnd: number;
  /** False for the binary protocol's old header, which has no version. */
  strict: boolean;
}

/**
 * How one protocol spells each part of a message. Types are `WireType` codes. A writer of a value
 * checks it first, and everything throws `WireError`.
 */
export interface Encoding {
  /** `name` is UTF-8. `seqId` wraps at 32 bits. */
  writeMessageBegin(
    this: void,
    w: Writer,
    name: Uint8Array,
    type: number,
    seqId: number,
    strict?: boolean,
  ): void;
  readMessageBegin(this: void, r: Reader, into: MessageHead): void;

  /** `lastId` is the id of the struct's previous field, or 0. Not for a bool. */
  writeFieldBegin(this: void, w: Writer, type: number, id: number, lastId: number): void;
  /** Header and value together, since the compact protocol packs them into one byte. */
  writeBoolField(this: void, w: Writer, value: unknown, id: number, lastId: number): void;
  /** Gives the type, and sets `r.fieldId` unless it is `stop`. */
  readFieldBegin(this: void, r: Reader, lastId: number): number;
  readBoolField(this: void, r: Reader): boolean;

  /** Also for a set. */
  writeListBegin(this: void, w: Writer, elementType: number, count: number): void;
  /** Gives the checked count, and sets `r.elementType`. */
  readListBegin(this: void, r: Reader): number;
  writeMapBegin(this: void, w: Writer, keyType: number, valueType: number, count: number): void;
  /** Gives the checked count, and sets `r.keyType` and `r.elementType`. */
  readMapBegin(this: void, r: Reader): number;

  writeBool(this: void, w: Writer, value: unknown): void;
  writeI8(this: void, w: Writer, value: unknown): void;
  writeI16(this: void, w: Writer, value: unknown): void;
  writeI32(this: void, w: Writer, value: unknown): void;
  writeI64(this: void, w: Writer, value: unknown): void;
  writeDouble(this: void, w: Writer, value: unknown): void;
  writeString(this: void, w: Writer, value: unknown): void;
  writeBinary(this: void, w: Writer, value: unknown): void;
  writeUuid(this: void, w: Writer, value: unknown): void;

  readBool(this: void, r: Reader): boolean;
  readI8(this: void, r: Reader): number;
  readI16(this: void, r: Reader): number;
  readI32(this: void, r: Reader): number;
  readI64(this: void, r: Reader): bigint;
  readDouble(this: void, r: Reader): number;
  readString(this: void, r: Reader): string;
  readBinary(this: void, r: Reader): Buffer;
  readUuid(this: void, r: Reader): string;
}

export interface Protocol extends Encoding {
  readonly name: ProtocolName;
  /** Steps over one value inside a struct or container that is at level `depth`. */
  skip(this: void, r: Reader, type: number, depth: number): void;
  /** The same for the value of the field whose header was just read. */
  skipField(this: void, r: Reader, type: number, depth: number): void;
  writeApplicationException(this: void, w: Writer, type: number, message: string): void;
  readApplicationException(this: void, r: Reader): { type: number; message: string };
}

export function checkMessageType(type: number): number {
  if (type < MessageType.call || type > MessageType.oneway) {
    throw invalid(`the message has type ${type}, which is not call, reply, exception or oneway`);
  }
  return type;
}

export function checkNameLength(length: number): number {
  if (length < 0 || length > MAX_NAME_BYTES) {
    throw invalid(`a method name of ${length} bytes is declared; the limit is ${MAX_NAME_BYTES}`);
  }
  return length;
}
