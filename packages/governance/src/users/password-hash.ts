import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';

/** One of OWASP's equivalent settings for scrypt: 32 MiB, and about a fifth of a second. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const HASH_BYTES = 32;

/** The cost is stored, so that it can rise. Its bounds keep a node from exhausting a reader. */
export const passwordHashRule = z.object({
  algorithm: z.literal('scrypt'),
  N: z.literal([14, 15, 16, 17, 18].map((bits) => 2 ** bits)),
  r: z.int().min(1).max(8),
  p: z.int().min(1).max(16),
  salt: z.hex().length(32),
  hash: z.hex().length(2 * HASH_BYTES),
});

export type PasswordHash = z.infer<typeof passwordHashRule>;

function derive(password: string, { N, r, p, salt }: Omit<PasswordHash, 'hash'>): Promise<Buffer> {
  const options = { N, r, p, maxmem: 256 * N * r };
  return new Promise((resolve, reject) =>
    // Normalised, since keyboards differ in how they compose an accent.
    scrypt(
      password.normalize('NFKC'),
      Buffer.from(salt, 'hex'),
      HASH_BYTES,
      options,
      (error, key) => (error ? reject(error) : resolve(key)),
    ),
  );
}

export async function hashPassword(password: string): Promise<PasswordHash> {
  const settings = { algorithm: 'scrypt', ...COST, salt: randomBytes(16).toString('hex') } as const;
  return { ...settings, hash: (await derive(password, settings)).toString('hex') };
}

/** With no `stored`, it is false after the same work, so that time does not tell who exists. */
export async function passwordMatches(
  password: string,
  stored: PasswordHash | undefined,
): Promise<boolean> {
  if (!stored) return hashPassword(password).then(() => false);
  return timingSafeEqual(await derive(password, stored), Buffer.from(stored.hash, 'hex'));
}
