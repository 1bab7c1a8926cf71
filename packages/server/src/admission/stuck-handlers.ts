import type { Candidate } from './candidate.js';
import type { Clock } from './clock.js';
import type { MemoryBudget } from './memory-budget.js';
import type { Scheduler } from './scheduler.js';

const CHECK_EVERY_MS = 1000;
/** Long enough for a slow dependency to answer, and for a short one to be no reason to leave. */
const STUCK_MS = 10_000;
/** A server returns once this share of its slots is free, so that one slot does not make it flap. */
const FREE_TO_RETURN = 0.1;

/** Past this share of the memory for large requests, few more fit. */
const FULL_MEMORY = 0.9;

interface Capacity {
  readonly scheduler: Scheduler;
  readonly memory: MemoryBudget;
}

/** Notices when every slot, or the memory, is held by handlers that nobody waits for any more. */
export class StuckHandlers {
  readonly #capacity: Capacity;
  readonly #clock: Clock;
  readonly #onChange: (problem: string | undefined) => void;
  #state: 'healthy' | 'sick' | 'closed' = 'healthy';
  #fullSince: number | undefined;

  /** `onChange` is told what is wrong, or `undefined` when that has ended. */
  constructor(capacity: Capacity, clock: Clock, onChange: (problem: string | undefined) => void) {
    this.#capacity = capacity;
    this.#clock = clock;
    this.#onChange = onChange;
    this.#check();
  }

  get healthy(): boolean {
    return this.#state !== 'sick';
  }

  close(): void {
    this.#state = 'closed';
  }

  #check(): void {
    if (this.#state === 'closed') return;
    this.#clock.after(CHECK_EVERY_MS, () => this.#check());
    const { pending, maxConcurrency, adaptive } = this.#capacity.scheduler;
    const now = this.#clock.now();
    // With a user's own limit, long oneway jobs may well be meant to fill it.
    const givenUp = (call: Candidate): boolean =>
      call.abandoned !== undefined || now >= call.deadline || (call.oneway && adaptive);
    const unwanted = pending.list().filter(givenUp);
    this.#fullSince = this.#shareOf(unwanted) >= 1 ? (this.#fullSince ?? now) : undefined;
    // A backlog fills the slots too, but with handlers that come and go.
    const stuck = unwanted.filter(({ ticket }) => now - ticket!.since >= STUCK_MS);
    const share = this.#shareOf(stuck);
    const sick = share >= 1 && now - (this.#fullSince ?? now) >= STUCK_MS;

    if (this.#state === 'healthy' && sick) {
      this.#state = 'sick';
      const what = stuck.length >= maxConcurrency ? 'every slot' : 'the memory for requests';
      this.#onChange(
        `${what} is held by handlers that have not settled ${STUCK_MS / 1000} s after their callers gave up (${byMethod(stuck)})`,
      );
    } else if (this.#state === 'sick' && share <= 1 - FREE_TO_RETURN) {
      this.#state = 'healthy';
      this.#onChange(undefined);
    }
  }

  /** How much of the slots or of the memory `calls` hold, whichever is more. */
  #shareOf(calls: readonly Candidate[]): number {
    const { scheduler, memory } = this.#capacity;
    const bytes = calls.reduce((sum, { heldBytes }) => sum + heldBytes, 0);
    return Math.max(
      calls.length / scheduler.maxConcurrency,
      bytes / (FULL_MEMORY * memory.largest),
    );
  }
}

function byMethod(calls: readonly Candidate[]): string {
  const counts = new Map<string, number>();
  for (const { method } of calls) counts.set(method.name, (counts.get(method.name) ?? 0) + 1);
  return [...counts].map(([name, count]) => `${count} of ${name}`).join(', ');
}
