import type { Duplex } from 'node:stream';
import { NO_BYTES } from '../io/reader.js';

/** The peer closed its side before the bytes that were awaited. */
export class EndedEarly extends Error {
  constructor() {
    super('The peer closed the connection during its handshake.');
  }
}

/**
 * Reads until `parse` gives a result, and leaves the stream paused at the first byte that the
 * result did not take. `parse` sees all that has come, so it must throw before that grows large.
 */
export async function readAhead<T extends { readonly taken: number }>(
  stream: Duplex,
  parse: (bytes: Buffer) => T | undefined,
): Promise<T> {
  const found = await new Promise<T>((resolve, reject) => {
    let bytes = NO_BYTES;
    const stop = (): Duplex =>
      stream.pause().off('data', onData).off('end', onEnd).off('close', onEnd).off('error', fail);
    const fail = (error: Error): void => {
      stop();
      reject(error);
    };
    const onEnd = (): void => fail(new EndedEarly());
    const onData = (chunk: Buffer): void => {
      bytes = Buffer.concat([bytes, chunk]);
      try {
        const result = parse(bytes);
        if (result === undefined) return;
        stop().unshift(bytes.subarray(result.taken));
        resolve(result);
      } catch (error) {
        fail(error as Error);
      }
    };
    if (!stream.readable) onEnd();
    else stream.on('data', onData).on('end', onEnd).on('close', onEnd).on('error', fail).resume();
  });
  // It can fail before the caller goes on, and no event would then tell the stream's next owner.
  if (stream.destroyed) throw stream.errored ?? new EndedEarly();
  return found;
}
