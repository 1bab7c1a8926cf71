/** What surrounds a message: nothing, a length, or a length and a THeader. */
import type { Writer } from '../writer.js';

/** Starts a length-prefixed frame. `endFrame` completes it. */
export function beginFrame(writer: Writer): void {
  writer.reserve(4);
  writer.pos += 4;
}

/** Starts a THeader frame around a block from `encodeHeaderBlock`. `endFrame` completes it. */
export function beginHeaderFrame(writer: Writer, seqId: number, block: Uint8Array): void {
  writer.reserve(14 + block.length);
  const { view, pos } = writer;
  view.setUint32(pos + 4, 0x0fff0000);
  view.setInt32(pos + 8, seqId);
  view.setUint16(pos + 12, block.length >> 2);
  writer.buf.set(block, pos + 14);
  writer.pos = pos + 14 + block.length;
}

/** Fills in the length of the frame that began at `start`, with `toFollow` bytes still to come. */
export function endFrame(writer: Writer, start: number, toFollow = 0): void {
  writer.view.setUint32(start, writer.pos - start - 4 + toFollow);
}
