/** Delays that double from `minMs` to `maxMs`. Each is cut by up to half, so that peers drift apart. */
export class Backoff {
  #failures = 0;
  readonly #minMs: number;
  readonly #maxMs: number;
  readonly #random: () => number;

  constructor(minMs: number, maxMs: number, random: () => number = Math.random) {
    this.#minMs = minMs;
    this.#maxMs = maxMs;
    this.#random = random;
  }

  /** Counts one more failure, and gives the time to wait after it, in ms. */
  next(): number {
    const ceiling = Math.min(this.#maxMs, this.#minMs * 2 ** this.#failures++);
    return ceiling * (1 - this.#random() / 2);
  }

  reset(): void {
    this.#failures = 0;
  }
}
