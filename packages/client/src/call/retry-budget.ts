const RETRIES_PER_CALL = 0.2;
const RETRIES_PER_SECOND = 10;

/** Unspent retries fade over this time, and the reserve serves one instance in each such period. */
const WINDOW_MS = 10_000;

/** A debt lapses this long after the last charge, since the fleet may be well again. */
const DEBT_MS = 1000;

/**
 * Keeps retries from multiplying the load on a fleet in trouble: those that are paid for may add
 * 20% to the calls, plus 10 a second. Beside that, a reserve covers all the calls in flight on one
 * lost instance.
 */
export class RetryBudget {
  readonly #clock: () => number;
  #calls = 0;
  /** Below 0, it is a debt. */
  #earned = 0;
  #floor = RETRIES_PER_SECOND;
  #settledAt: number;
  #chargedAt = -Infinity;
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
    this.#settle();
    this.#chargedAt = this.#settledAt;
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
    // A debt that refusals left does not take the 10 a second from lost calls.
    else if (this.#floor >= 1) this.#floor--;
    else return false;
    return true;
  }

  #settle(): void {
    const now = this.#clock();
    const elapsedMs = now - this.#settledAt;
    const refill = (elapsedMs / 1000) * RETRIES_PER_SECOND;
    this.#floor = Math.min(RETRIES_PER_SECOND, this.#floor + refill);
    if (this.#earned < 0 && now - this.#chargedAt >= DEBT_MS) this.#earned = 0;
    this.#earned = this.#earned * Math.exp(-elapsedMs / WINDOW_MS) + this.#calls * RETRIES_PER_CALL;
    this.#calls = 0;
    this.#settledAt = now;
  }
}
