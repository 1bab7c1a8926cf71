import { createHash } from 'node:crypto';

/** 64 bits of a hash of `text`, in hex. */
export function fingerprint(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}
