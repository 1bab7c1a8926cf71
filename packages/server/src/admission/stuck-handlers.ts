import type { Logger } from '#interface';
import type { Candidate } from './candidate.js';
import type { Clock } from './clock.js';
import type { Scheduler } from './scheduler.js';

const CHECK_EVERY_MS = 1000;
/** Long enough for a slow dependency to answer, and for a short one to be no reason to leave. */
const STUCK_MS = 10_000;
/** A server returns once this share of its slots is free, so that one slot does not make it flap. */
const FREE_TO_RETURN = 0.1;

/** Notices when every slot is held by a handler that nobody waits for any more. */
export class StuckHandlers {
  readonly #scheduler: Scheduler;
  readonly #logger: Logger;
  readonly #clock: Clock;
  readonly #onChange: (healthy: boolean) => void;
  #state: 'healthy' | 'sick' | 'closed' = 'healthy';
  #fullSince: number | undefined;

  constructor(
    scheduler: Scheduler,
    logger: Logger,
    clock: Clock,
    onChange: (healthy: boolean) => void,
  ) {
    this.#scheduler = scheduler;
    this.#logger = logger;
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
    const { pending, maxConcurrency, adaptive } = this.#scheduler;
    const now = this.#clock.now();
    // With a user's own limit, long oneway jobs may well be meant to fill it.
    const givenUp = (call: Candidate): boolean =>
      call.abandoned !== undefined || now >= call.deadline || (call.oneway && adaptive);
    const unwanted = pending.list().filter(givenUp);
    this.#fullSince = unwanted.length >= maxConcurrency ? (this.#fullSince ?? now) : undefined;
    // A backlog fills the slots too, but with handlers that come and go.
    const stuck = unwanted.filter(({ ticket }) => now - ticket!.since >= STUCK_MS);
    const sick = stuck.length >= maxConcurrency && now - (this.#fullSince ?? now) >= STUCK_MS;

    if (this.#state === 'healthy' && sick) {
      this.#state = 'sick';
      this.#logger.error(
        `Leaving service: every slot is held by a handler that has not settled ${STUCK_MS / 1000} s after its caller gave up (${byMethod(stuck)}).`,
      );
      this.#onChange(false);
    } else if (this.#state === 'sick' && stuck.length <= maxConcurrency * (1 - FREE_TO_RETURN)) {
      this.#state = 'healthy';
      this.#logger.info('Back in service: the stuck handlers have settled.');
      this.#onChange(true);
    }
  }
}

function byMethod(calls: readonly Candidate[]): string {
  const counts = new Map<string, number>();
  for (const { method } of calls) counts.set(method.name, (counts.get(method.name) ?? 0) + 1);
  return [...counts].map(([name, count]) => `${count} of ${name}`).join(', ');
}
