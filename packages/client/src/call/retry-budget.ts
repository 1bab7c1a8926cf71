const RETRIES_PER_CALL = 0.2;
const RETRIES_PER_SECOND = 10;

/** Unspent retries fade over this time, and a reserve serves one instance in each such period. */
const WINDOW_MS = 10_000;

/** Covers the calls in flight on one instance, once in each window. */
class Reserve {
  #instance: object | undefined;
  #left = 0;
  #owed = 0;
  #until = -Infinity;

  withdraw(instance: object, inFlight: number, now: number): boolean {
    if (now >= this.#until) {
      this.#instance = instance;
      this.#left = inFlight;
      this.#owed = 0;
      this.#until = now + WINDOW_MS;
    }
    if (this.#instance !== instance || this.#left === 0) return false;
    this.#left--;
    this.#owed++;
    return true;
  }

  /** Returns false if nothing is owed. With the last repayment, it is as if it was never used. */
  repay(): boolean {
    if (this.#owed === 0) return false;
    this.#left++;
    if (--this.#owed === 0) this.#until = -Infinity;
    return true;
  }
}

/**
 * Keeps retries from multiplying the load on a fleet in trouble: they may add 20% to the calls,
 * plus 10 a second. Beside that, reserves cover all the calls in flight on one lost instance, and on
 * one full one.
 */
export class RetryBudget {
  readonly #clock: () => number;
  #calls = 0;
  #earned = 0;
  #floor = RETRIES_PER_SECOND;
  #settledAt: number;
  readonly #forLost = new Reserve();
  readonly #forRefused = new Reserve();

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
    return this.#forLost.withdraw(instance, inFlight, this.#clock()) || this.withdraw();
  }

  /** As `withdraw`, for one of `inFlight` calls that `instance` may be about to refuse together. */
  withdrawRefused(instance: object, inFlight: number): boolean {
    return this.withdraw() || this.#forRefused.withdraw(instance, inFlight, this.#clock());
  }

  /** Gives back a retry that found room after a refusal: the fleet was not in trouble. */
  refund(): void {
    if (!this.#forRefused.repay()) this.#earned++;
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
