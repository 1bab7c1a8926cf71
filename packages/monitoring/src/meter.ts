import { BUCKET_COUNT, bucketOf, FIRST_BUCKET } from './histogram.js';
import { MAX_CODE, type MethodStats } from './report.js';

/** More than the framework has codes; the rest of a period's codes are counted together. */
const MAX_CODES = 32;

/** The name under which whatever is past a bound is counted. */
export const OTHER = '(other)';

/** Counts the calls of one method between two reports. */
export class Meter {
  readonly #service: string;
  readonly #method: string;
  readonly #errors = new Map<string, number>();
  /** Made on the first call: most methods of a large service are idle in any one process. */
  #buckets: Uint32Array | undefined;
  #calls = 0;
  #totalMs = 0;

  constructor(service: string, method: string) {
    this.#service = service;
    this.#method = method;
  }

  /** Counts one call, which failed if it has a `code`. A success allocates nothing. */
  record(durationMs: number, code?: string): void {
    (this.#buckets ??= new Uint32Array(BUCKET_COUNT))[bucketOf(durationMs) - FIRST_BUCKET]!++;
    this.#calls++;
    if (durationMs > 0) this.#totalMs += durationMs;
    if (code === undefined) return;
    const errors = this.#errors;
    const name = code.slice(0, MAX_CODE);
    const key = errors.size < MAX_CODES || errors.has(name) ? name : OTHER;
    errors.set(key, (errors.get(key) ?? 0) + 1);
  }

  /** What was counted since the last `take`, if anything was. */
  take(): MethodStats | undefined {
    if (!this.#buckets || this.#calls === 0) return undefined;
    const histogram: [number, number][] = [];
    this.#buckets.forEach((count, index) => {
      if (count > 0) histogram.push([index + FIRST_BUCKET, count]);
    });
    const stats: MethodStats = {
      service: this.#service,
      method: this.#method,
      calls: this.#calls,
      errors: Object.fromEntries(this.#errors),
      totalMs: this.#totalMs,
      histogram,
    };
    this.#buckets.fill(0);
    this.#errors.clear();
    this.#calls = this.#totalMs = 0;
    return stats;
  }
}
