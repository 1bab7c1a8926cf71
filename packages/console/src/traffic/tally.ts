import { isErrorCode } from '#interface';
import type { Histogram, MethodStats } from '#monitoring';
import { Durations } from './durations.js';

/** What is added up: an entry of a report, or another tally. */
export interface Counts {
  readonly calls: number;
  /** The failed calls, by code. */
  readonly errors: Readonly<Record<string, number>>;
  readonly histogram: Histogram;
  readonly retries?: number;
  readonly hedges?: number;
  /** Calls that a server reported, and that their callers may or may not have reported too. */
  readonly unsure?: number;
}

export const sum = (byCode: Readonly<Record<string, number>> = {}): number =>
  Object.values(byCode).reduce((total, count) => total + count, 0);

function addErrors(to: Record<string, number>, errors: Counts['errors']): Record<string, number> {
  for (const [given, count] of Object.entries(errors)) {
    const code = isErrorCode(given) ? given : 'OTHER';
    to[code] = (to[code] ?? 0) + count;
  }
  return to;
}

/** An entry as whole calls. A call that succeeded on its second attempt is one success. */
export function callsIn({ calls, errors, histogram, retried, hedges }: MethodStats): Counts {
  return { calls, errors, histogram, retries: sum(retried), hedges };
}

/** An entry as its instance fared. An attempt that failed there counts, whatever came after. */
export function attemptsIn(stats: MethodStats): Counts {
  const errors = addErrors(addErrors({}, stats.errors), stats.retried ?? {});
  return { ...callsIn(stats), calls: stats.calls + sum(stats.retried), errors };
}

/** The sum of some counts. */
export class Tally implements Counts {
  calls = 0;
  retries = 0;
  hedges = 0;
  unsure = 0;
  readonly errors: Record<string, number> = {};
  readonly durations = new Durations();

  get histogram(): Histogram {
    return this.durations.histogram;
  }

  add({ calls, errors, histogram, retries = 0, hedges = 0, unsure = 0 }: Counts): void {
    this.calls += calls;
    this.retries += retries;
    this.hedges += hedges;
    this.unsure += unsure;
    addErrors(this.errors, errors);
    this.durations.add(histogram);
  }
}
