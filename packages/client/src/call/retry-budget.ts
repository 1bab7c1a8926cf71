const RETRIES_PER_CALL = 0.2;
const RETRIES_PER_SECOND = 10;

/** Unspent retries and debts fade over this time, and the reserve serves one instance in it. */
const WINDOW_MS = 10_000;

/**
 * Keeps retries from multiplying the load on a fleet in trouble: they may add 20% to the calls,
 * plus 10 a second. Beside that, a reserve covers all the calls in flight on one lost instance.
 */
export class RetryBudget {
  readonly #clock: () => number;
  #calls = 0;
  /** Below 0, it is a debt. */
  #earned = 0;
  #floor = RETRIES_PER_SECOND;
  #settledAt: number;
  #reserve: { readonly instance: object; readonly until: number; left: number } | undefined;

  constructor(clock: () => number = () => performance.now()) {
    this.#clock = clock;
    this.#settledAt = clock();
  }

  /** Counts a call. The clock is read for every 64th only. */
  deposit(): void {
    if (++this.#calls === 64) this.#settle();
  }

  /** Whether a retry may be made. Asking spends nothing. */
  allows(): boolean {
    this.#settle();
    return this.#floor + this.#earned >= 1;
  }

  /** Pays for retries that were allowed. What it lacks is owed. */
  charge(retries: number): void {
    const fromFloor = Math.min(this.#floor, retries);
    this.#floor -= fromFloor;
    this.#earned -= retries - fromFloor;
  }

  /** Asks and pays for a retry of one of `inFlight` calls that were lost together with `instance`. */
  withdrawLost(instance: object, inFlight: number): boolean {
    const now = this.#clock();
    if (this.#reserve === undefined || now >= this.#reserve.until) {
      this.#reserve = { instance, until: now + WINDOW_MS, left: inFlight };
    }
    if (this.#reserve.instance === instance && this.#reserve.left > 0) this.#reserve.left--;
    else if (this.allows()) this.charge(1);
    else return false;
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
