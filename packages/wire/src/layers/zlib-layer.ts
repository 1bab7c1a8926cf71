import type { Duplex } from 'node:stream';
import { constants, createInflate, deflateRaw, deflateRawSync } from 'node:zlib';
import { LARGE_BYTES } from '../io/large-buffers.js';
import { Layer } from '../io/layer.js';
import { NO_BYTES } from '../io/reader.js';
import { invalid } from '../io/wire-error.js';

/** Deflate with a window of 32 KiB, as every library of Apache's uses. */
export const ZLIB_METHOD = 0x78;
const ZLIB_HEADER = Buffer.of(ZLIB_METHOD, 0x9c);

/** The stream is flushed and never finished, so a peer's may end without its checksum too. */
const UNFINISHED = { finishFlush: constants.Z_SYNC_FLUSH };

/**
 * Apache's TZlibTransport: each direction is one zlib stream. It inflates only as fast as it is
 * read. Each write is deflated by itself, which saves a connection 256 KiB of state.
 */
export class ZlibLayer extends Layer {
  readonly #inflate = createInflate(UNFINISHED);
  #header: Buffer = ZLIB_HEADER;

  constructor(inner: Duplex) {
    super(inner);
    inner
      .pipe(this.#inflate)
      .on('data', (chunk: Buffer) => this.push(chunk) || this.#inflate.pause())
      .on('end', () => this.push(null))
      .on('error', ({ message }) =>
        this.destroy(invalid(`the bytes are not a zlib stream (${message})`)),
      );
  }

  override _read(): void {
    this.#inflate.resume();
  }

  override _destroy(error: Error | null, done: (error?: Error | null) => void): void {
    this.#inflate.destroy();
    super._destroy(error, done);
  }

  protected send(messages: Buffer[], done: (error?: Error | null) => void): void {
    const header = this.#header;
    this.#header = NO_BYTES;
    const write = (deflated: Buffer): void =>
      void this.inner.write(Buffer.concat([header, deflated]), done);
    const bytes = messages.length === 1 ? messages[0]! : Buffer.concat(messages);
    // Only a large one is worth the trip to another thread.
    if (bytes.length < LARGE_BYTES) write(deflateRawSync(bytes, UNFINISHED));
    else
      deflateRaw(bytes, UNFINISHED, (error, deflated) => (error ? done(error) : write(deflated)));
  }
}
