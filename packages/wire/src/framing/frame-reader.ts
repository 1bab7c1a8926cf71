import type { ProtocolName } from '../protocol/protocol.js';
import { int32At } from '../protocol/scalars.js';
import { MESSAGE, Scanner } from '../protocol/scanner.js';
import { NO_BYTES } from '../reader.js';
import { invalid, WireError } from '../wire-error.js';
import {
  detectDialect,
  foreignProtocol,
  protocolAt,
  type Dialect,
  type TransportName,
} from './dialect.js';

export interface FrameLimits {
  /** Bytes in one message, not counting the length before a frame. */
  readonly maxMessageBytes: number;
  readonly maxDepth: number;
}

const PREFIX_BYTES = 4;
/** A compact message with an empty name and no fields. */
const SMALLEST_MESSAGE = 5;
/** The room for what closes an unframed message, whose size is known only from below. */
const TAIL_BYTES = 256;

/**
 * The most to allocate for a message of which `received` bytes have come, whatever it declares.
 * One socket read earns room for a megabyte, so such a message is copied once.
 */
function trustedBytes(received: number): number {
  return TAIL_BYTES + Math.min(32 * received, 4 * received + 2 ** 21);
}

/**
 * Cuts a connection's bytes into messages. A message that lies within one chunk is served in place;
 * any other is gathered in a buffer of its own. An idle reader holds no buffer.
 */
export class FrameReader {
  transport: TransportName | undefined;
  /** Stays undefined for a detected `'header'`. */
  protocol: ProtocolName | undefined;

  /** After `next()` gave true, and until the next call: the message is `buf[start, end)`. */
  buf = NO_BYTES;
  start = 0;
  end = 0;
  /** Whether `buf` was made for this message and is never reused. */
  owned = false;

  private readonly limits: FrameLimits;
  private scanner: Scanner | undefined;
  private chunk = NO_BYTES;
  private chunkPos = 0;
  private chunkEnd = 0;
  private laterChunks: Buffer[] | undefined;
  private gathered = NO_BYTES;
  private gatheredBytes = 0;
  /** The size of the message at hand with its prefix, or the least that it can be. */
  private size = 0;

  /** With no `dialect`, it is detected from the first bytes. */
  constructor(limits: FrameLimits, dialect?: Dialect) {
    this.limits = limits;
    if (dialect) this.adopt(dialect);
  }

  /** Whether part of a message is waiting for the rest. */
  get partial(): boolean {
    return this.gatheredBytes > 0;
  }

  /** `chunk` must stay as it is until `next()` has given false. */
  push(chunk: Buffer, length: number = chunk.length): void {
    if (this.chunkPos < this.chunkEnd || this.laterChunks) {
      (this.laterChunks ??= []).push(chunk.subarray(0, length));
    } else {
      this.open(chunk, length);
    }
  }

  /**
   * Moves to the next whole message, without the length before a frame. After false, no pushed
   * chunk is referenced any more. After a `WireError`, the connection is beyond repair.
   */
  next(): boolean {
    for (;;) {
      const { chunk, chunkPos, chunkEnd } = this;
      if (chunkPos === chunkEnd) {
        const later = this.laterChunks?.shift();
        this.open(later ?? NO_BYTES, later?.length ?? 0);
        if (later) continue;
        this.laterChunks = undefined;
        this.buf = NO_BYTES;
        return false;
      }
      if (this.gatheredBytes === 0) {
        if (this.measure(chunk, chunkPos, chunkEnd)) {
          this.chunkPos += this.size;
          return this.serve(chunk, chunkPos, false);
        }
        this.gather(chunkEnd - chunkPos);
        continue;
      }
      this.gather(Math.min(chunkEnd - chunkPos, this.wanted()));
      const { gathered, gatheredBytes } = this;
      if (this.measure(gathered, 0, gatheredBytes)) {
        // What was gathered past the message's end is still in the chunk.
        this.chunkPos -= gatheredBytes - this.size;
        this.gathered = NO_BYTES;
        this.gatheredBytes = 0;
        return this.serve(gathered, 0, true);
      }
    }
  }

  private open(chunk: Buffer, length: number): void {
    this.chunk = chunk;
    this.chunkPos = 0;
    this.chunkEnd = length;
  }

  private adopt({ transport, protocol }: Dialect): void {
    this.transport = transport;
    this.protocol = protocol;
    if (transport !== 'buffered') return;
    this.scanner = new Scanner(protocol ?? 'binary', this.limits);
    this.scanner.begin(MESSAGE, 0);
  }

  private serve(buf: Buffer, pos: number, owned: boolean): true {
    this.buf = buf;
    this.start = this.scanner ? pos : pos + PREFIX_BYTES;
    this.end = pos + this.size;
    this.owned = owned;
    this.scanner?.begin(MESSAGE, 0);
    return true;
  }

  /** Sets `size` for the message that starts at `pos`, and says whether all of it is there. */
  private measure(buf: Buffer, pos: number, end: number): boolean {
    if (this.transport === undefined) {
      const dialect = detectDialect(buf, pos, end, (bytes, at) => this.frameSize(bytes, at));
      if (dialect) this.adopt(dialect);
    }
    if (this.scanner) return this.scan(this.scanner, buf, pos, end);
    const known = this.transport !== undefined && end - pos >= PREFIX_BYTES;
    this.size = known ? PREFIX_BYTES + this.frameSize(buf, pos) : end - pos + 1;
    return this.size <= end - pos;
  }

  private scan(scanner: Scanner, buf: Buffer, pos: number, end: number): boolean {
    let whole: boolean;
    try {
      whole = scanner.scan(buf, pos, end);
    } catch (error) {
      throw foreignProtocol(buf, pos) ?? error;
    }
    this.size = scanner.size;
    if (this.size > this.limits.maxMessageBytes) throw this.tooLarge(`at least ${this.size}`);
    return whole;
  }

  private frameSize(buf: Buffer, pos: number): number {
    const size = int32At(buf, pos);
    if (size >= SMALLEST_MESSAGE && size <= this.limits.maxMessageBytes) return size;
    if (size > this.limits.maxMessageBytes) throw foreignProtocol(buf, pos) ?? this.tooLarge(size);
    const unframed = protocolAt(buf, pos);
    throw invalid(
      unframed
        ? `expected a frame, but the peer speaks unframed ${unframed} (transport "buffered")`
        : `a frame declares a size of ${size} bytes, which no message has`,
    );
  }

  private tooLarge(size: number | string): WireError {
    const limit = `the limit of ${this.limits.maxMessageBytes} (maxMessageBytes)`;
    return new WireError('TOO_LARGE', `a message of ${size} bytes is over ${limit}`);
  }

  /** How many more bytes to gather before measuring again. */
  private wanted(): number {
    const missing = this.size - this.gatheredBytes;
    if (!this.scanner) return missing;
    // Fill the room that there is first: the message may well end within it.
    return Math.max(missing, this.gathered.length - this.gatheredBytes || TAIL_BYTES);
  }

  private gather(bytes: number): void {
    const received = this.gatheredBytes + bytes;
    if (received > this.gathered.length) {
      const expected = this.scanner ? Math.max(this.size + TAIL_BYTES, 2 * received) : this.size;
      const trusted = expected <= trustedBytes(received);
      const larger = Buffer.allocUnsafe(trusted ? expected : 2 * received);
      this.gathered.copy(larger, 0, 0, this.gatheredBytes);
      this.gathered = larger;
    }
    this.chunk.copy(this.gathered, this.gatheredBytes, this.chunkPos, this.chunkPos + bytes);
    this.chunkPos += bytes;
    this.gatheredBytes = received;
  }
}
