import type { Attempt } from './transport.js';

/** A message of this size takes a quarter of a second on a link of 1 MB/s. */
export const BULK_BYTES = 256 * 1024;

export function isBulk({ call }: Attempt): boolean {
  return call.bodyEnd - call.bodyStart >= BULK_BYTES;
}

/** For an error: another stack's server hangs up on a request that is over its limit. */
export function oversizeHint({ call }: Attempt): string {
  return `The request took ${call.bodyEnd - call.bodyStart} bytes, which may be over the server's limit`;
}
