import { takeBuffer } from './large-buffers.js';

/** Apache's default. The struct of a call's arguments is level 1; each struct or container adds 1. */
export const DEFAULT_MAX_DEPTH = 64;

/** Room left after a large value, so that the few bytes which close its message move nothing. */
const GROWTH_SLACK = 1024;

export function viewOf(buf: Buffer): DataView {
  return new DataView(buf.buffer, buf.byteOffset, buf.length);
}

/** A position in a buffer that grows. The protocols write through it. */
export class Writer {
  buf: Buffer;
  view: DataView;
  pos = 0;
  /** Bytes before `start` need not survive growth. */
  start = 0;
  maxDepth = DEFAULT_MAX_DEPTH;
  /** `buf.length`, as a small integer that is cheaper to compare with. */
  capacity: number;

  constructor(buf: Buffer) {
    this.buf = buf;
    this.view = viewOf(buf);
    this.capacity = buf.length;
  }

  /** Goes on at the front of another buffer. */
  use(buf: Buffer): void {
    this.buf = buf;
    this.view = viewOf(buf);
    this.capacity = buf.length;
    this.start = 0;
    this.pos = 0;
  }

  /**
   * Makes room for `bytes` more. Growth moves `[start, pos)` to the front of a new buffer and leaves
   * the old one untouched, so no offset may be kept across this call.
   */
  reserve(bytes: number): void {
    if (this.pos + bytes > this.capacity) this.grow(bytes);
  }

  private grow(bytes: number): void {
    const { buf, start, pos } = this;
    const kept = pos - start;
    // After a one-off large message, the old capacity says nothing about the next one.
    const usual = Math.min(this.capacity, 64 * 1024);
    this.use(takeBuffer(Math.max(usual, 2 * kept + bytes + GROWTH_SLACK)));
    this.pos = buf.copy(this.buf, 0, start, pos);
  }
}
