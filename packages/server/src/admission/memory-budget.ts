/** A message up to this size is small. Part of the budget is kept for those. */
export const SMALL_BYTES = 64 * 1024;

/**
 * How full the budget may be for each use to go on. Replies that nobody reads stop first. A large
 * request can still be read when there is no room to keep it, and so is refused in words.
 */
const LEVELS = { backlog: 1 / 2, large: 3 / 4, reading: 7 / 8, small: 1 } as const;

export type MemoryUse = keyof typeof LEVELS;

/** What the requests and unsent replies of one process hold together (`limits.maxMemoryBytes`). */
export class MemoryBudget {
  readonly maxBytes: number;
  #usedBytes = 0;
  /** Those that read a message of over a sixteenth of the budget, the earliest first. */
  readonly #hugeReaders = new Set<object>();
  readonly #waiting = new Set<() => void>();

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  /** The most that one request may take, on the wire or decoded. */
  get largest(): number {
    return Math.floor(this.maxBytes * LEVELS.large);
  }

  /** The bytes that are left for a use. Less than 0 if it is past its level. */
  room(use: MemoryUse): number {
    return this.maxBytes * LEVELS[use] - this.#usedBytes;
  }

  /** Counts more bytes, or with a negative number fewer. */
  add(bytes: number): void {
    this.#usedBytes += bytes;
    if (bytes >= 0 || this.#waiting.size === 0) return;
    for (const retry of this.#waiting) retry();
  }

  /**
   * Whether `reader`, which counts for `heldBytes`, may go on with a message of `bytes`. Huge ones
   * leave half of the budget to others, but for the earliest, so that one can always be finished.
   */
  mayRead(reader: object, bytes: number, heldBytes: number): boolean {
    const [earliest = reader] = this.#hugeReaders;
    const missing = bytes - heldBytes;
    if (earliest === reader) return missing <= Math.max(0, this.room('reading'));
    return missing <= this.room(this.#isHuge(bytes) ? 'backlog' : 'reading');
  }

  /** `reader` has set aside `bytes` for a message, or with 0 is done with it. */
  reads(reader: object, bytes: number): void {
    if (this.#isHuge(bytes)) this.#hugeReaders.add(reader);
    else this.#hugeReaders.delete(reader);
  }

  #isHuge(bytes: number): boolean {
    return bytes > this.maxBytes / 16;
  }

  /** Calls `then` once, when bytes have been freed and `fits`. Returns what ends the wait early. */
  waitUntil(fits: () => boolean, then: () => void): () => void {
    const retry = (): void => {
      if (fits() && this.#waiting.delete(retry)) then();
    };
    this.#waiting.add(retry);
    return () => this.#waiting.delete(retry);
  }
}
