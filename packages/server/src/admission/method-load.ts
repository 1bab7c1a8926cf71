import { SlowStart } from './slow-start.js';

/** A shorter latency is never taken for a queue: pauses of the process cause as much. */
const MIN_QUEUED_MS = 40;
/** Calls in a row that must show a queue, or end late, before a limit is tried. */
const EVIDENCE = 8;
/** Twice the calls behind a full pool take twice as long. This much counts as that. */
const RISE = 1.4;
/** The fewest calls that a limit is judged by, and that show a cut to have been useless. */
const MIN_ROUND = 16;
const MIN_REFUTING_ROUND = 48;
/** A limit that no call has reached for this long is lifted. */
const UNUSED_MS = 1000;
/** So is one under which no call has ended for this long: the method hangs, and has no queue. */
const HUNG_MS = 5000;
/** After a limit that did not help, none is tried for this long. */
const RETRY_MS = 2000;

/** How the last call compares with its deadline, as its flow counts that. */
export interface Lateness {
  /** The flow's calls in a row that were late for their handler's own time. */
  readonly lateInARow: number;
  /** The time that the last one had, or `Infinity` if it had no deadline. */
  readonly allowedMs: number;
}

/**
 * One method's latency, and the limit on its running calls that follows from it.
 *
 * Behind a handler there may be a queue that the server cannot see or reorder, such as a database
 * pool. It shows in latency that rises with the calls that run. There is no limit until that is
 * seen. Then the limit keeps latency a little above the method's base, so that the pool stays busy
 * and the rest wait in the server's queue, where deadlines and fair shares apply. Each cut is a
 * test: if latency does not fall with it, the method is merely slow, and the limit grows again.
 */
export class MethodLoad {
  readonly name: string;
  running = 0;
  limit = Infinity;
  /** A moving average of its handler's time. */
  latencyMs = 0;
  /** The same of the thread's time that it takes once its promise is returned, with no I/O between. */
  deferredMs = 0;
  readonly slowStart = new SlowStart();
  #depth = 0;
  /** Recent latency by the calls that ran at a call's start: 1, 2 to 3, 4 to 7 and so on. */
  readonly #latencyAt: number[] = [];
  #queuedInARow = 0;
  #retryAt = -Infinity;

  // While there is a limit.
  #baseMs = 0;
  #reachedAt = 0;
  #endedAt = 0;
  #widenedAt = 0;
  #round = { since: 0, calls: 0, totalMs: 0 };
  /** How things stood before the cuts that have not been judged yet. */
  #beforeCut: { limit: number; latencyMs: number } | undefined;

  constructor(name: string) {
    this.name = name;
  }

  /** A handler has returned a promise. Returns how many now run. */
  begin(now: number): number {
    if (this.limit !== Infinity) {
      if (now - this.#reachedAt > UNUSED_MS) this.limit = Infinity;
      else if (this.running + 1 >= this.limit) this.#reachedAt = now;
    }
    this.slowStart.began(++this.running, now);
    return this.running;
  }

  /** Counts a handler's time, with no bearing on the limit. */
  took(latencyMs: number): void {
    this.latencyMs += (latencyMs - this.latencyMs) / 4;
  }

  /** That promise has settled. Without `lateness`, no limit is learned. */
  end(startedAt: number, depth: number, now: number, lateness: Lateness | undefined): void {
    const latencyMs = now - startedAt;
    this.slowStart.ended(this.running, now);
    if (this.running-- >= this.limit) this.#reachedAt = now;
    this.#endedAt = now;
    this.took(latencyMs);
    if (lateness === undefined) return;
    this.#depth += (depth - this.#depth) / 4;
    const step = 31 - Math.clz32(depth);
    const known = this.#latencyAt;
    while (known.length <= step) known.push(Infinity);
    known[step] = known[step] === Infinity ? latencyMs : (known[step]! + latencyMs) / 2;

    const limited = this.limit !== Infinity;
    if (limited && startedAt < this.#round.since) return;
    if (this.#showsQueue(latencyMs, depth, step, lateness) && now >= this.#retryAt) {
      this.#baseMs = Math.min(...known);
      this.#beforeCut = undefined;
      this.#reachedAt = now;
      this.#adjust(Math.min(this.#depth, this.limit), this.latencyMs, now);
    } else if (limited) {
      this.#judge(latencyMs, lateness.allowedMs, now);
    }
  }

  /**
   * A call that has `leftMs` waits for the limit. If none ends, the calls have become slower than
   * those that the limit was learned from, so it widens for as long as that call could gain by it.
   */
  widenIfStuck(leftMs: number, now: number): void {
    if (this.running < this.limit) return;
    this.#reachedAt = now;
    const stuckMs = now - this.#endedAt;
    if (stuckMs > HUNG_MS) this.limit = Infinity;
    if (stuckMs > leftMs || Math.min(stuckMs, now - this.#widenedAt) < 2 * this.#targetMs()) return;
    this.#widenedAt = now;
    this.limit *= 2;
    // Or the cut would never look deep enough to be judged.
    if (this.#beforeCut !== undefined) this.#beforeCut.limit *= 2;
  }

  #targetMs(): number {
    return 1.5 * this.#baseMs + 20;
  }

  #showsQueue(latencyMs: number, depth: number, step: number, lateness: Lateness): boolean {
    if (latencyMs < MIN_QUEUED_MS || this.running < EVIDENCE) {
      this.#queuedInARow = 0;
      return false;
    }
    const known = this.#latencyAt;
    const rises =
      step >= 2 &&
      known[step]! >= RISE * known[step - 1]! &&
      known[step - 1]! >= RISE * known[step - 2]!;
    const { lateInARow, allowedMs } = lateness;
    if (lateInARow >= EVIDENCE && this.latencyMs > 2 * Math.min(...known)) {
      // A limit that aims too high for these callers has a wrong base.
      if (this.limit !== Infinity) return this.#targetMs() > allowedMs / 2;
      if (rises || allowedMs !== Infinity) return true;
    }
    // Calls come much faster than they end. Acting now spares the next ones from being late.
    const pilesUp = rises && this.running >= Math.max(32, 1.5 * depth);
    this.#queuedInARow = pilesUp ? this.#queuedInARow + 1 : 0;
    return this.#queuedInARow >= EVIDENCE && this.limit === Infinity;
  }

  #judge(latencyMs: number, allowedMs: number, now: number): void {
    const round = this.#round;
    round.totalMs += latencyMs;
    if (++round.calls < Math.max(MIN_ROUND, this.limit)) return;
    const meanMs = round.totalMs / round.calls;
    const before = this.#beforeCut;
    if (before !== undefined && this.limit <= Math.max(1, before.limit / 2)) {
      // A queue would have given back the whole share that was cut. Half of it is asked for.
      const share = this.limit / before.limit;
      if (meanMs > (before.latencyMs * (1 + share)) / 2) {
        if (round.calls < MIN_REFUTING_ROUND) return;
        this.#baseMs = meanMs;
        this.#retryAt = now + RETRY_MS;
        this.limit = before.limit;
      }
      this.#beforeCut = undefined;
    }
    this.#baseMs = Math.min(this.#baseMs, meanMs);
    // A base that chance has put too high would never be corrected, so one that costs is doubted.
    if (this.#targetMs() > allowedMs / 2) this.#baseMs *= 0.9;
    this.#adjust(this.limit, meanMs, now);
  }

  /** Starts a round with the limit that would bring `latencyMs`, seen at `limit`, to the target. */
  #adjust(limit: number, latencyMs: number, now: number): void {
    const factor = Math.min(2, Math.max(0.5, this.#targetMs() / latencyMs));
    this.#beforeCut = factor < 1 ? (this.#beforeCut ?? { limit, latencyMs }) : undefined;
    this.limit = Math.max(1, limit * factor);
    this.#round = { since: now, calls: 0, totalMs: 0 };
  }
}
