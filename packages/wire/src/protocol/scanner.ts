import { negativeLength } from '../io/reader.js';
import { tooDeep } from '../io/wire-error.js';
import { strictMessageType } from './binary.js';
import { compactMessageType, varintTooLong } from './compact.js';
import { checkMessageType, checkNameLength, type MessageScanner } from './protocol.js';
import { int32At } from './scalars.js';
import { FROM_COMPACT, unknownWireType, WireType } from './wire-type.js';

const { bool, i8, i16, i32, i64, double, uuid, string, struct, list, set, map } = WireType;

/** In place of a type: what comes next is up to the enclosing struct or container. */
const NEXT = -1;
/** In place of a type: a message's header, and then its struct. */
const MESSAGE = -2;
/** In place of the count of values left: a struct, which ends with a stop byte. */
const UNTIL_STOP = -1;
/** In place of an offset: the bytes ran out. */
const SHORT = -1;

function widths(byType: Record<number, number>): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, type) => byType[type] ?? 0);
}

const COMMON_WIDTHS = { [bool]: 1, [i8]: 1, [double]: 8, [uuid]: 16 };
/** The bytes that a value of each type takes, or 0 where that varies. */
const WIDTHS = {
  binary: widths({ ...COMMON_WIDTHS, [i16]: 2, [i32]: 4, [i64]: 8 }),
  compact: widths(COMMON_WIDTHS),
};

/**
 * Finds where a value or message ends, without a schema and without decoding it. When the bytes run
 * out it keeps its place, so a message that arrives in pieces is still walked once. Strings and
 * containers of fixed-width values are jumped over.
 */
export class Scanner implements MessageScanner {
  /** After `scan`: the exact size if it succeeded, and otherwise the least that it can be. */
  size = 0;

  private readonly compact: boolean;
  private readonly widths: Uint8Array;
  private readonly limits: { readonly maxDepth: number };
  /** Two numbers for each enclosing level: its `left` and its `types`. */
  private readonly stack: number[] = [];
  private offset = 0;
  /** The least size that the containers' declared counts allow: each value takes a byte. */
  private promised = 0;
  private type = NEXT;
  private outerDepth = 0;
  private depth = 0;
  /** Values left in the innermost container; a map's entry counts as two. */
  private left = 0;
  /** The type of its values, and one byte up the type of its keys. */
  private types = 0;
  /** What the last of the header readers below found. */
  private length = 0;
  private headerTypes = 0;

  constructor(protocol: keyof typeof WIDTHS, limits: { readonly maxDepth: number }) {
    this.compact = protocol === 'compact';
    this.widths = WIDTHS[protocol];
    this.limits = limits;
  }

  beginMessage(): void {
    this.begin(MESSAGE, 0);
  }

  /** Starts on a value of `type` that lies inside `outerDepth` levels. */
  begin(type: number, outerDepth: number): void {
    this.type = type;
    this.outerDepth = outerDepth;
    this.offset = this.promised = this.depth = this.left = 0;
  }

  /** Whether the value that begins at `start` ends by `end`. If not, call again with more of it. */
  scan(buf: Buffer, start: number, end: number): boolean {
    const { compact, widths, stack } = this;
    let { type, depth, left, types } = this;
    let pos = start + this.offset;
    // The test also ends the walk through a declared count of values that have not arrived.
    while (pos <= end) {
      if (type === NEXT) {
        if (left > 0) {
          type = (left-- & 1) === 1 ? types & 0xff : types >> 8;
        } else if (left === UNTIL_STOP) {
          if (pos >= end) break;
          const byte = buf[pos]!;
          if ((compact ? byte & 0x0f : byte) === 0) {
            pos++;
            left = 0;
            continue;
          }
          const after = !compact ? pos + 3 : byte > 0x0f ? pos + 1 : this.varint(buf, pos + 1, end);
          if (after === SHORT) break;
          pos = after;
          if (compact && FROM_COMPACT[byte & 0x0f] === bool) continue;
          type = compact ? FROM_COMPACT[byte & 0x0f]! : byte;
        } else if (depth > 0) {
          depth--;
          left = stack[2 * depth]!;
          types = stack[2 * depth + 1]!;
          continue;
        } else break;
      }

      let after: number;
      if (type === MESSAGE) {
        after = this.messageHeader(buf, pos, end);
        if (after === SHORT) break;
        pos = after;
        type = struct;
      }
      if (widths[type] !== 0) {
        after = pos + widths[type]!;
      } else if (type === string) {
        after = this.count(buf, pos, end);
        if (after === SHORT) break;
        after += this.length;
      } else if (type === i32 || type === i64 || type === i16) {
        after = this.varint(buf, pos, end);
        if (after === SHORT) break;
      } else {
        if (type === struct) after = pos;
        else if (type === list || type === set) after = this.listHeader(buf, pos, end);
        else if (type === map) after = this.mapHeader(buf, pos, end);
        else throw unknownWireType(type);
        if (after === SHORT) break;
        if (this.outerDepth + depth >= this.limits.maxDepth) throw tooDeep(this.limits.maxDepth);
        stack[2 * depth] = left;
        stack[2 * depth + 1] = types;
        depth++;
        left = UNTIL_STOP;
        if (type !== struct) {
          types = this.headerTypes;
          const keyWidth = widths[types >> 8]!;
          const valueWidth = widths[types & 0xff]!;
          left = type === map ? 2 * this.length : this.length;
          if (keyWidth !== 0 && valueWidth !== 0) {
            after += (left * (keyWidth + valueWidth)) / 2;
            left = 0;
          } else if (after + left > end) {
            this.promised = Math.max(this.promised, after + left - start);
          }
        }
      }
      pos = after;
      type = NEXT;
    }
    this.type = type;
    this.depth = depth;
    this.left = left;
    this.types = types;
    this.offset = pos - start;
    const done = type === NEXT && depth === 0 && pos <= end;
    const least = Math.max(pos + Math.max(left, 0), end + 1) - start;
    this.size = done ? pos - start : Math.max(least, this.promised);
    return done;
  }

  // Each of these gives the offset after what it read, or SHORT.

  private varint(buf: Buffer, pos: number, end: number): number {
    let value = 0;
    for (let shift = 0; pos < end; shift += 7) {
      const byte = buf[pos++]!;
      if (shift < 32) value |= (byte & 0x7f) << shift;
      if (byte < 0x80) {
        this.length = value;
        return pos;
      }
      if (shift === 63) throw varintTooLong();
    }
    return SHORT;
  }

  private count(buf: Buffer, pos: number, end: number): number {
    if (this.compact) {
      pos = this.varint(buf, pos, end);
      if (pos === SHORT) return SHORT;
    } else {
      if (pos + 4 > end) return SHORT;
      this.length = int32At(buf, pos);
      pos += 4;
    }
    if (this.length < 0) throw negativeLength(this.length);
    return pos;
  }

  private listHeader(buf: Buffer, pos: number, end: number): number {
    if (pos >= end) return SHORT;
    const byte = buf[pos]!;
    const type = this.compact ? FROM_COMPACT[byte & 0x0f]! : byte;
    this.headerTypes = (type << 8) | type;
    if (!this.compact || byte >= 0xf0) return this.count(buf, pos + 1, end);
    this.length = byte >> 4;
    return pos + 1;
  }

  private mapHeader(buf: Buffer, pos: number, end: number): number {
    const after = this.count(buf, this.compact ? pos : pos + 2, end);
    if (after === SHORT || this.length === 0) return after;
    if (!this.compact) {
      this.headerTypes = (buf[pos]! << 8) | buf[pos + 1]!;
      return after;
    }
    if (after >= end) return SHORT;
    this.headerTypes = (FROM_COMPACT[buf[after]! >> 4]! << 8) | FROM_COMPACT[buf[after]! & 0x0f]!;
    return after + 1;
  }

  private messageHeader(buf: Buffer, pos: number, end: number): number {
    if (pos + 4 > end) return SHORT;
    if (this.compact) {
      compactMessageType(buf[pos]!, buf[pos + 1]!);
      const afterSeqId = this.varint(buf, pos + 2, end);
      const name = afterSeqId === SHORT ? SHORT : this.varint(buf, afterSeqId, end);
      return name === SHORT ? SHORT : name + checkNameLength(this.length);
    }
    const word = int32At(buf, pos);
    if (word < 0) {
      strictMessageType(word);
      return pos + 8 > end ? SHORT : pos + 12 + checkNameLength(int32At(buf, pos + 4));
    }
    const typeAt = pos + 4 + checkNameLength(word);
    if (typeAt >= end) return SHORT;
    checkMessageType(buf[typeAt]!);
    return typeAt + 5;
  }
}
