const RETRIES_PER_CALL = 0.2;
const RETRIES_PER_SECOND = 10;

/** Unspent retries fade over this time, and the reserve serves one instance in each such period. */
const WINDOW_MS = 10_000;

/**
 * What sets the price of a refused call fades over this time. A shorter one lets slow refusals and
 * bursts pass the budget, and a longer one fails calls after the fleet is well again.
 */
const PRICE_MS = 2000;

/**
 * Keeps retries from multiplying the load on a fleet in trouble: they may cost 20% of the calls,
 * plus 10 a second. The retry of a lost call costs one, and a reserve covers all the calls in flight
 * on one lost instance. A refused call pays as many retries as such calls have lately wasted, on
 * average: none while they find room.
 */
export class RetryBudget {
  readonly #clock: () => number;
  #calls = 0;
  #earned = 0;
  #floor = RETRIES_PER_SECOND;
  #settledAt: number;
  /** Refused calls that were retried. Those that are still running have wasted nothing. */
  #retried = 0;
  #wasted = 0;
  #reserve: { readonly instance: object; readonly until: number; left: number } | undefined;

  constructor(clock: () => number = () => performance.now()) {
    this.#clock = clock;
    this.#settledAt = clock();
  }

  /** Counts a call. The clock is read for every 64th only. */
  deposit(): void {
    if (++this.#calls === 64) this.#settle();
  }

  /** Asks and pays for all the retries of a call that an instance refused. */
  withdrawRefused(): boolean {
    this.#settle();
    if (!this.#pay(this.#wasted / (this.#retried + 1))) return false;
    this.#retried++;
    return true;
  }

  /** Notes the retries of a refused call that they did not help. */
  waste(retries: number): void {
    this.#settle();
    this.#wasted += retries;
  }

  /** Asks and pays for a retry of one of `inFlight` calls that were lost together with `instance`. */
  withdrawLost(instance: object, inFlight: number): boolean {
    this.#settle();
    const now = this.#settledAt;
    if (this.#reserve === undefined || now >= this.#reserve.until) {
      this.#reserve = { instance, until: now + WINDOW_MS, left: inFlight };
    }
    if (this.#reserve.instance !== instance || this.#reserve.left === 0) return this.#pay(1);
    this.#reserve.left--;
    return true;
  }

  #pay(price: number): boolean {
    if (this.#floor + this.#earned < price) return false;
    const fromFloor = Math.min(this.#floor, price);
    this.#floor -= fromFloor;
    this.#earned = Math.max(0, this.#earned - (price - fromFloor));
    return true;
  }

  #settle(): void {
    const now = this.#clock();
    const elapsedMs = now - this.#settledAt;
    const refill = (elapsedMs / 1000) * RETRIES_PER_SECOND;
    this.#floor = Math.min(RETRIES_PER_SECOND, this.#floor + refill);
    this.#earned = this.#earned * Math.exp(-elapsedMs / WINDOW_MS) + this.#calls * RETRIES_PER_CALL;
    const kept = Math.exp(-elapsedMs / PRICE_MS);
    this.#retried *= kept;
    this.#wasted *= kept;
    this.#calls = 0;
    this.#settledAt = now;
  }
}
