import type { Socket } from 'node:net';
import { Writer } from '../writer.js';

const SLAB_BYTES = 16 * 1024;

/** A tick's messages leave early at this size, so that the peer decodes while we encode. */
const EARLY_FLUSH_BYTES = 32 * 1024;

/** Unsent bytes past which a connection is given no more, until the peer has read them. */
const CONGESTED_BYTES = 1024 * 1024;

/** What the process keeps in slabs between ticks. No connection owns one while it is idle. */
const MAX_SPARE_BYTES = 4 * 1024 * 1024;

const spare: Writer[] = [];
let spareBytes = 0;

let unflushed: Outbox[] = [];

function flushAll(): void {
  const outboxes = unflushed;
  unflushed = [];
  for (const outbox of outboxes) outbox.flush();
}

// A tick queued from a microtask runs after all promise continuations, so their messages join in.
const settled = Promise.resolve();
const flushAfterMicrotasks = (): void => process.nextTick(flushAll);

/** Gathers the messages of one tick in a reused slab, and sends them in one write. */
export class Outbox {
  /** Set while the peer is behind with reading. The socket's `drain` event ends it. */
  congested = false;
  readonly #socket: Socket;
  readonly #encrypted: boolean;
  #writer: Writer | undefined;

  constructor(socket: Socket, onDrain: () => void) {
    this.#socket = socket;
    this.#encrypted = 'encrypted' in socket;
    socket.on('drain', () => {
      if (!this.congested) return;
      this.congested = false;
      onDrain();
    });
  }

  /** The writer for the next message. Its `start` is 0, so offsets stay valid when it grows. */
  begin(): Writer {
    if (this.#writer !== undefined) return this.#writer;
    if (unflushed.push(this) === 1) void settled.then(flushAfterMicrotasks);
    const writer = spare.pop();
    if (writer !== undefined) spareBytes -= writer.buf.length;
    return (this.#writer = writer ?? new Writer(Buffer.allocUnsafeSlow(SLAB_BYTES)));
  }

  /** Marks the end of a message. */
  commit(): void {
    if (this.#writer !== undefined && this.#writer.pos >= EARLY_FLUSH_BYTES) this.flush();
  }

  /** Sends `bytes` after what is gathered, without a copy. They must never change afterwards. */
  append(bytes: Buffer): void {
    this.#socket.cork();
    this.flush();
    this.#write(bytes);
    this.#socket.uncork();
    this.congested = this.#socket.writableLength > CONGESTED_BYTES;
  }

  flush(): void {
    const writer = this.#writer;
    if (writer === undefined) return;
    this.#writer = undefined;
    const socket = this.#socket;
    if (writer.pos > 0) {
      const bytes = writer.buf.subarray(0, writer.pos);
      const willWait = this.#encrypted || socket.writableLength > 0 || socket.writableCorked > 0;
      // A write that waits holds its buffer: a few bytes must not hold a whole slab.
      const copied = willWait && writer.pos < writer.buf.length / 2;
      this.#write(copied ? Buffer.from(bytes) : bytes);
      const unsent = socket.writableLength;
      if (unsent > CONGESTED_BYTES) this.congested = true;
      if (unsent > 0 && !copied) return;
    }
    if (spareBytes + writer.buf.length > MAX_SPARE_BYTES) return;
    writer.pos = 0;
    spareBytes += writer.buf.length;
    spare.push(writer);
  }

  #write(bytes: Buffer): void {
    if (this.#socket.writable) this.#socket.write(bytes);
  }
}
