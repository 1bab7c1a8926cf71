/** Between node-int64, which generated code uses, and the bigint of our protocols. */
// @ts-expect-error The library has no types.
import thrift from 'thrift';
import { mismatch } from '#wire';

interface Int64 {
  readonly buffer: Uint8Array;
  readonly offset: number;
}

const { Int64 } = thrift as {
  Int64: new (bytes: Buffer) => Int64;
};

const bytes = new Uint8Array(8);
const view = new DataView(bytes.buffer);

/** With a buffer of exactly its 8 bytes, since Apache's library sends an Int64's whole buffer. */
export function toInt64(value: bigint): Int64 {
  view.setBigInt64(0, value);
  const buffer = Buffer.allocUnsafe(8);
  for (let i = 0; i < 8; i++) buffer[i] = bytes[i]!;
  return new Int64(buffer);
}

/** Known by its shape, since the generated code may load another copy of node-int64. */
function isInt64(value: unknown): value is Int64 {
  const { buffer, offset } = value as Partial<Int64>;
  return buffer instanceof Uint8Array && offset! >= 0 && offset! + 8 <= buffer.length;
}

/** A bigint, or a safe integer. Its range is the protocol's to check. */
export function fromInt64(value: unknown): unknown {
  if (typeof value === 'object' && value !== null && isInt64(value)) {
    const { buffer, offset } = value;
    for (let i = 0; i < 8; i++) bytes[i] = buffer[offset + i]!;
    return view.getBigInt64(0);
  }
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return value;
  // Apache's library reads any string as hex, so that "100" is 256. Only the prefix shows intent.
  if (typeof value === 'string' && /^0x[\da-f]{1,16}$/i.test(value)) {
    return BigInt.asIntN(64, BigInt(value));
  }
  throw mismatch('an i64 (an Int64, a bigint, a safe integer, or hex digits after "0x")', value);
}
