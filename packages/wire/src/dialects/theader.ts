import { inflateSync } from 'node:zlib';
import type { Frame } from '../io/frame-reader.js';
import { NO_BYTES, type Reader } from '../io/reader.js';
import { invalid, WireError } from '../io/wire-error.js';
import type { Writer } from '../io/writer.js';
import type { Protocol } from '../protocol/protocol.js';
import { protocols } from '../protocol/protocols.js';
import { int32At } from '../protocol/scalars.js';
import type { Envelope, TransportName } from './dialect.js';
import { NO_ENTRIES, type HeaderEntries } from './extensions.js';
import { FramedDialect, PREFIX_BYTES } from './framed.js';
import { decodeHeaderBlock, encodeHeaderBlock } from './theader-block.js';

export const THEADER_MAGIC = 0x0fff;

/** Magic, flags, sequence id and the block's size. */
const FIXED_BYTES = 10;

/** A connection remembers no block longer than this, so that an idle one stays small. */
const MAX_REMEMBERED_BYTES = 512;

/** Apache's THeader: a frame whose header names the protocol and holds key-values. */
export class THeaderDialect extends FramedDialect {
  override readonly transport: TransportName = 'header';
  override readonly carriesMeta = true;
  override readonly concurrent = true;
  override readonly transforms: boolean;
  readonly #noMeta: Uint8Array;

  constructor(protocol: Protocol, zlib: boolean) {
    super(protocol);
    this.transforms = zlib;
    this.#noMeta = this.encodeMeta(NO_ENTRIES);
  }

  override encodeMeta(entries: HeaderEntries): Uint8Array {
    return encodeHeaderBlock(this.protocol.name, entries);
  }

  override begin(writer: Writer, seqId: number, meta = this.#noMeta): void {
    const bytes = PREFIX_BYTES + FIXED_BYTES + meta.length;
    writer.reserve(bytes);
    const { view, pos } = writer;
    view.setUint32(pos + 4, THEADER_MAGIC << 16);
    view.setInt32(pos + 8, seqId);
    view.setUint16(pos + 12, meta.length >> 2);
    writer.buf.set(meta, pos + 14);
    writer.pos = pos + bytes;
  }

  /** A peer mostly sends the same block with every message, so that is compared, not parsed. */
  override open({ buf, start, end }: Frame, into: Envelope): void {
    const blockStart = start + FIXED_BYTES;
    const size = ((buf[start + 8]! << 8) | buf[start + 9]!) * 4;
    if (blockStart + size > end || size === 0 || buf[start] !== 0x0f || buf[start + 1] !== 0xff) {
      throw invalid('A frame does not start with a valid THeader.');
    }
    into.seqId = int32At(buf, start + 4);
    into.payloadStart = blockStart + size;
    const known = into.block;
    let same = 0;
    if (known.length === size) while (same < size && known[same] === buf[blockStart + same]) same++;
    if (same === size) return;
    const bytes = buf.subarray(blockStart, blockStart + size);
    const { protocol, zlib, entries, unsupported } = decodeHeaderBlock(bytes);
    into.dialect = VARIANTS[protocol][Number(zlib)]!;
    into.entries = entries;
    into.unsupported = unsupported;
    into.block = size <= MAX_REMEMBERED_BYTES ? new Uint8Array(bytes) : NO_BYTES;
  }

  override readPayload(frame: Frame, payloadStart: number, reader: Reader, maxBytes: number): void {
    if (!this.transforms) return reader.reset(frame.buf, payloadStart, frame.end, frame.owned);
    const payload = inflate(frame.buf.subarray(payloadStart, frame.end), maxBytes);
    reader.reset(payload, 0, payload.length, false);
  }
}

const variantsOf = (protocol: Protocol): THeaderDialect[] =>
  [false, true].map((zlib) => new THeaderDialect(protocol, zlib));
const VARIANTS = {
  binary: variantsOf(protocols.binary),
  compact: variantsOf(protocols.compact),
  json: variantsOf(protocols.json),
};

function inflate(compressed: Buffer, maxOutputLength: number): Buffer {
  try {
    return inflateSync(compressed, { maxOutputLength });
  } catch (error) {
    throw error instanceof RangeError
      ? new WireError('TOO_LARGE', `A message inflates past the limit of ${maxOutputLength} bytes.`)
      : invalid('A message is marked as zlib, and does not inflate.');
  }
}
