import { inflateSync } from 'node:zlib';
import type { FrameReader } from '../framing/frame-reader.js';
import type { Reader } from '../reader.js';
import { WireError } from '../wire-error.js';
import { decodeHeaderBlock, type HeaderBlock } from './header-block.js';

/** Magic, flags, sequence id and the block's size. */
const FIXED_BYTES = 10;

/** A connection remembers no block longer than this, so that an idle one stays small. */
const MAX_REMEMBERED_BYTES = 512;

const NO_BYTES = new Uint8Array(0);

/**
 * Takes the THeader off one connection's frames. A peer mostly sends the same block with every
 * message, so a repeated block is compared, not parsed, and `block` stays the same object.
 */
export class HeaderReader {
  seqId = 0;
  block!: HeaderBlock;
  #bytes = NO_BYTES;
  #payloadStart = 0;

  /** Reads the header of the current frame. Returns whether the frame also has a payload. */
  read({ buf, start, end }: FrameReader): boolean {
    const blockStart = start + FIXED_BYTES;
    const size = ((buf[start + 8]! << 8) | buf[start + 9]!) * 4;
    if (blockStart + size > end || size === 0 || buf[start] !== 0x0f || buf[start + 1] !== 0xff) {
      throw new WireError('INVALID_DATA', 'A frame does not start with a valid THeader.');
    }
    this.seqId =
      (buf[start + 4]! << 24) | (buf[start + 5]! << 16) | (buf[start + 6]! << 8) | buf[start + 7]!;
    const known = this.#bytes;
    let same = 0;
    if (known.length === size) while (same < size && known[same] === buf[blockStart + same]) same++;
    if (same !== size) {
      const bytes = buf.subarray(blockStart, blockStart + size);
      this.block = decodeHeaderBlock(bytes);
      this.#bytes = size <= MAX_REMEMBERED_BYTES ? new Uint8Array(bytes) : NO_BYTES;
    }
    this.#payloadStart = blockStart + size;
    return this.#payloadStart < end;
  }

  /** Points `reader` at the payload of the frame that was just read. */
  openPayload(frame: FrameReader, reader: Reader, maxMessageBytes: number): void {
    const { zlib, unsupported } = this.block;
    if (unsupported !== undefined) throw new WireError('INVALID_DATA', unsupported);
    if (!zlib) return reader.reset(frame.buf, this.#payloadStart, frame.end, frame.owned);
    const payload = inflate(frame.buf.subarray(this.#payloadStart, frame.end), maxMessageBytes);
    reader.reset(payload, 0, payload.length, false);
  }
}

function inflate(compressed: Buffer, maxOutputLength: number): Buffer {
  try {
    return inflateSync(compressed, { maxOutputLength });
  } catch (error) {
    throw error instanceof RangeError
      ? new WireError('TOO_LARGE', `A message inflates past the limit of ${maxOutputLength} bytes.`)
      : new WireError('INVALID_DATA', 'A message is marked as zlib, and does not inflate.');
  }
}
