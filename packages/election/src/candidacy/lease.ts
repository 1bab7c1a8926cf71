/** Readings in ms. Only their differences are used. */
export type Clock = () => number;

/**
 * The monotonic clock cannot be set back, but it stands still while a machine sleeps. The wall
 * clock covers that case, and when it is merely set forward the cost is one election.
 */
const SYSTEM_CLOCKS: readonly Clock[] = [() => performance.now(), () => Date.now()];

/** These three are parts of the session timeout. */
export const HEARTBEAT_SHARE = 1 / 5;
/** The rest is margin: for clocks of different speed, and for a follower's delay in reporting us. */
const LEASE_SHARE = 2 / 3;
/**
 * The leader learns that a follower's client is alive from periodic reports, not from its writes.
 * So after a late heartbeat, the leader may have heard only of the one before.
 */
const PREVIOUS_HEARTBEAT_SHARE = 0.95;

/** The time for which a session is provably alive. Once it has run out, nothing renews it. */
export class Lease {
  readonly #sessionTimeoutMs: number;
  readonly #clocks: readonly Clock[];
  #lastSent: readonly number[] | undefined;
  #durationMs = 0;

  constructor(sessionTimeoutMs: number, clocks: readonly Clock[] = SYSTEM_CLOCKS) {
    this.#sessionTimeoutMs = sessionTimeoutMs;
    this.#clocks = clocks;
  }

  get remainingMs(): number {
    return this.#lastSent ? Math.max(0, this.#durationMs - this.#since(this.#lastSent)) : 0;
  }

  /** Call it before a heartbeat is sent, and its result once a quorum has confirmed that one. */
  beginHeartbeat(): () => void {
    const sent = this.#clocks.map((clock) => clock());
    const gapMs = this.#lastSent ? this.#since(this.#lastSent) : 0;
    return () => {
      if (this.#lastSent && this.remainingMs === 0) return;
      this.#lastSent = sent;
      this.#durationMs = Math.min(
        this.#sessionTimeoutMs * LEASE_SHARE,
        this.#sessionTimeoutMs * PREVIOUS_HEARTBEAT_SHARE - gapMs,
      );
    };
  }

  #since(readings: readonly number[]): number {
    return Math.max(...this.#clocks.map((clock, index) => clock() - readings[index]!));
  }
}
