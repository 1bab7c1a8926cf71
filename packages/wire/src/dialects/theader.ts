import { deflateSync, inflateSync } from 'node:zlib';
import type { Frame } from '../io/frame-reader.js';
import type { Reader } from '../io/reader.js';
import { invalid, WireError } from '../io/wire-error.js';
import type { Writer } from '../io/writer.js';
import { writeBytes } from '../protocol/scalars.js';
import type { DialectTraits, Envelope, TransportName } from './dialect.js';
import { Header, type HeaderEntries } from './extensions.js';
import { PREFIX_BYTES } from './framed.js';
import { HeaderFrameDialect } from './header-frame.js';
import { decodeHeaderBlock, encodeHeaderBlock } from './theader-block.js';

export const THEADER_MAGIC = 0x0fff;

/** Apache's THeader: a frame whose header names the protocol and the transform, and holds key-values. */
export class THeaderDialect extends HeaderFrameDialect {
  override readonly transport: TransportName = 'header';
  override readonly concurrent = true;
  protected readonly magic = THEADER_MAGIC;
  protected readonly title = 'THeader';
  readonly #zlib: boolean;

  constructor(traits: DialectTraits) {
    super(traits);
    this.#zlib = traits.zlib;
  }

  override encodeMeta(entries: HeaderEntries): Uint8Array {
    return encodeHeaderBlock(this.protocol.name, entries, this.#zlib);
  }

  override end(writer: Writer, start: number, toFollow?: number): void {
    if (this.#zlib) this.#deflate(writer, this.payloadStartIn(writer, start));
    super.end(writer, start, toFollow);
  }

  override readPayload(frame: Frame, envelope: Envelope, reader: Reader, maxBytes: number): void {
    const { payloadStart, compressed } = envelope;
    if (!compressed) return reader.reset(frame.buf, payloadStart, frame.end, frame.owned);
    const payload = inflate(frame.buf.subarray(payloadStart, frame.end), maxBytes);
    reader.reset(payload, 0, payload.length, false);
  }

  protected readBlock(bytes: Buffer, into: Envelope): void {
    const { protocol, zlib, entries, unsupported } = decodeHeaderBlock(bytes);
    // Only our own client gets a compressed reply: Apache's C++ library fails to inflate a long one.
    into.dialect = this.variant(protocol, zlib && Header.version in entries);
    into.compressed = zlib;
    into.entries = entries;
    into.unsupported = unsupported;
  }

  #deflate(writer: Writer, payloadStart: number): void {
    // A control frame is known by its lack of a payload.
    if (payloadStart === writer.pos) return;
    const compressed = deflateSync(writer.buf.subarray(payloadStart, writer.pos));
    writer.pos = payloadStart;
    writeBytes(writer, compressed);
  }
}

/** What Apache's header protocol gives on its framed transport: a THeader frame inside another. */
export class FramedTHeaderDialect extends THeaderDialect {
  override readonly transport = 'framed-header';

  override begin(writer: Writer, seqId: number, meta?: Uint8Array): void {
    writer.reserve(PREFIX_BYTES);
    writer.pos += PREFIX_BYTES;
    super.begin(writer, seqId, meta);
  }

  override end(writer: Writer, start: number, toFollow?: number): void {
    super.end(writer, start + PREFIX_BYTES, toFollow);
    writer.view.setUint32(start, writer.view.getUint32(start + PREFIX_BYTES) + PREFIX_BYTES);
  }

  override open(frame: Frame, into: Envelope): void {
    const { view, start, end } = frame;
    if (view.getInt32(start) !== end - start - PREFIX_BYTES) {
      throw invalid('A frame does not hold exactly one THeader frame.');
    }
    this.openAt(frame, start + PREFIX_BYTES, into);
  }
}

function inflate(compressed: Buffer, maxOutputLength: number): Buffer {
  try {
    return inflateSync(compressed, { maxOutputLength });
  } catch (error) {
    throw error instanceof RangeError
      ? new WireError('TOO_LARGE', `A message inflates past the limit of ${maxOutputLength} bytes.`)
      : invalid('A message is marked as zlib, and does not inflate.');
  }
}
