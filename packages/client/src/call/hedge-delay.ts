/** Below this, a hedge would mostly race a pause of this process. */
export const MIN_HEDGE_DELAY_MS = 10;

const PERCENTILE = 0.95;
const SAMPLES = 128;
const SORT_EVERY = 16;

/** How long a call of one method runs before it counts as slow: its recent 95th percentile. */
export class HedgeDelay {
  /** `Infinity` until a call has been answered. */
  ms = Infinity;
  readonly #latencies = new Float64Array(SAMPLES);
  #count = 0;

  record(latencyMs: number): void {
    this.#latencies[this.#count++ % SAMPLES] = latencyMs;
    if (this.#count > SORT_EVERY && this.#count % SORT_EVERY !== 0) return;
    const sorted = this.#latencies.slice(0, this.#count).sort();
    this.ms = Math.max(MIN_HEDGE_DELAY_MS, sorted[Math.floor(sorted.length * PERCENTILE)]!);
  }
}
