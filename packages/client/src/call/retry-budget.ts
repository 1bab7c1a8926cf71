const RETRIES_PER_CALL = 0.2;
const RETRIES_PER_SECOND = 10;

/** Unspent retries fade over this time, and the reserve serves one instance in each such period. */
const WINDOW_MS = 10_000;

/**
 * Keeps retries from multiplying the load on a fleet in trouble: they may add 20% to the calls,
 * plus 10 a second. Beside that, a reserve covers all the calls in flight on one lost instance.
 */
export class RetryBudget {
  readonly #clock: () => number;
  #calls = 0;
  #earned = 0;
  #floor = RETRIES_PER_SECOND;
  #settledAt: number;
  #reserve: { readonly instance: object; left: number; readonly until: number } | undefined;

  constructor(clock: () => number = () => performance.now()) {
    this.#clock = clock;
    this.#settledAt = clock();
  }

  /** Counts a call. The clock is read for every 64th only. */
  deposit(): void {
    if (++this.#calls === 64) this.#settle();
  }

  withdraw(): boolean {
    this.#settle();
    if (this.#floor >= 1) this.#floor--;
    else if (this.#earned >= 1) this.#earned--;
    else return false;
    return true;
  }

  /** As `withdraw`, for one of `inFlight` calls that were lost together with `instance`. */
  withdrawLost(instance: object, inFlight: number): boolean {
    const now = this.#clock();
    if (this.#reserve === undefined || now >= this.#reserve.until) {
      this.#reserve = { instance, left: inFlight, until: now + WINDOW_MS };
    }
    if (this.#reserve.instance !== instance || this.#reserve.left === 0) return this.withdraw();
    this.#reserve.left--;
    return true;
  }

  #settle(): void {
    const now = this.#clock();
    const elapsedMs = now - this.#settledAt;
    const refill = (elapsedMs / 1000) * RETRIES_PER_SECOND;
    this.#floor = Math.min(RETRIES_PER_SECOND, this.#floor + refill);
    this.#earned = this.#earned * Math.exp(-elapsedMs / WINDOW_MS) + this.#calls * RETRIES_PER_CALL;
    this.#calls = 0;
    this.#settledAt = now;
  }
}
