import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';

/** A secret key as a service's policy holds it: HMAC-SHA256 of the key under the salt, in hex. */
export interface KeyHash {
  readonly salt: string;
  readonly hash: string;
}

export const keyHashRule = z.object({
  salt: z.string().regex(/^[0-9a-f]{32}$/, 'expected 32 hex digits'),
  hash: z.string().regex(/^[0-9a-f]{64}$/, 'expected 64 hex digits'),
});

/** A key travels in a header of each connection or call, hence the limit. */
export const secretKeyRule = z
  .string()
  .min(1, 'a key cannot be empty')
  .max(256, 'a key has at most 256 characters');

function digest(key: string, salt: string): Buffer {
  return createHmac('sha256', Buffer.from(salt, 'hex')).update(key).digest();
}

export function hashKey(key: string): KeyHash {
  const salt = randomBytes(16).toString('hex');
  return { salt, hash: digest(key, salt).toString('hex') };
}

/** Whether `key` is one of the hashed keys. It hashes, so a server remembers the verdict. */
export function keyMatches(key: string, hashes: readonly KeyHash[]): boolean {
  return hashes.some(({ salt, hash }) =>
    timingSafeEqual(digest(key, salt), Buffer.from(hash, 'hex')),
  );
}
