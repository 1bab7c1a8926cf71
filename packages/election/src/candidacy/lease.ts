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

/** A session may be resumed on a server that grants another timeout, so this is read each time. */
interface Session {
  readonly sessionTimeoutMs: number;
}

/** The time for which a session is provably alive. Once it has run out, nothing renews it. */
export class Lease {
  readonly #session: Session;
  readonly #clocks: readonly Clock[];
  #lastSent: readonly number[] | undefined;
  #durationMs = 0;

  constructor(session: Session, clocks: readonly Clock[] = SYSTEM_CLOCKS) {
    this.#session = session;
    this.#clocks = clocks;
  }

  get remainingMs(): number {
    // A shorter grant counts from the resumption, which came after the last confirmed heartbeat.
    this.#durationMs = Math.min(this.#durationMs, this.#session.sessionTimeoutMs * LEASE_SHARE);
    return this.#lastSent ? Math.max(0, this.#durationMs - this.#since(this.#lastSent)) : 0;
  }

  /** Call it before a heartbeat is sent, and its result once a quorum has confirmed that one. */
  beginHeartbeat(): () => void {
    const sent = this.#clocks.map((clock) => clock());
    const gapMs = this.#lastSent ? this.#since(this.#lastSent) : 0;
    const grantedMs = this.#session.sessionTimeoutMs;
    return () => {
      if (this.#lastSent && this.remainingMs === 0) return;
      this.#lastSent = sent;
      this.#durationMs = Math.min(
        grantedMs * LEASE_SHARE,
        grantedMs * PREVIOUS_HEARTBEAT_SHARE - gapMs,
      );
    };
  }

  #since(readings: readonly number[]): number {
    return Math.max(...this.#clocks.map((clock, index) => clock() - readings[index]!));
  }
}
