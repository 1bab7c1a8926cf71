const FIRST_WINDOW = 64;
/** A call is held for this share of its time, and this long, at most. */
const MAX_SHARE = 1 / 25;
const MAX_HOLD_MS = 400;
/** A call with less time is never held. */
const MIN_ALLOWED_MS = 2000;
/** While no call has ended for `QUIET_MS`, nothing can be learned, and the window doubles this often. */
const DOUBLE_EVERY_MS = 30;
const QUIET_MS = 200;
/** A window that is not used for this long starts small again. */
const UNUSED_MS = 5000;

/**
 * Spreads a sudden burst of one method's patient calls over a few of its latencies, as TCP does.
 * Calls cannot be taken back from a pool behind the handler, so this is the time to see it.
 */
export class SlowStart {
  window = FIRST_WINDOW;
  #usedAt = -Infinity;
  #endedAt = -Infinity;
  #heldSince = -Infinity;

  /** A call has begun, and `running` now run. */
  began(running: number, now: number): void {
    if (now - this.#usedAt > UNUSED_MS) this.window = FIRST_WINDOW;
    if (running > this.window) this.window = running;
    if (4 * running > this.window) this.#usedAt = now;
    this.#heldSince = now;
  }

  ended(running: number, now: number): void {
    this.#endedAt = now;
    if (2 * running >= this.window) this.window++;
  }

  /** Whether a call that finds the window full must wait, having `waitedMs` of its `allowedMs`. */
  holds(waitedMs: number, allowedMs: number, now: number): boolean {
    if (allowedMs < MIN_ALLOWED_MS) return false;
    if (waitedMs >= Math.min(MAX_HOLD_MS, allowedMs * MAX_SHARE)) return false;
    if (now - this.#endedAt < QUIET_MS || now - this.#heldSince < DOUBLE_EVERY_MS) return true;
    this.window *= 2;
    return false;
  }
}
