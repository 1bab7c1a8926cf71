import type { End, Figures, Range } from '../api/types.js';
import { EMPTY_STEP, History, stepOf, type Step } from './history.js';
import { sum, Tally, type Counts } from './tally.js';
import { Window } from './window.js';

export const RANGE_MS: Readonly<Record<Range, number>> = {
  '1m': 60_000,
  '5m': 300_000,
  '15m': 900_000,
  '1h': 3_600_000,
  '6h': 21_600_000,
};

/** What a kind of row keeps: totals over these ranges, and histories of so many steps. */
export interface RowKind {
  readonly ranges: readonly Range[];
  readonly histories: readonly { readonly stepMs: number; readonly steps: number }[];
}

interface View {
  readonly windows: Map<Range, Window>;
  /** By the length of their step. */
  readonly histories: Map<number, History>;
}

/**
 * Where servers did not say whose calls they counted, either end may know of calls that the other
 * does not. The fuller count is taken, and the slower latency.
 */
function estimate(counted: Step, server: Step): Step {
  if (counted.unsure === 0) return counted;
  const { p50, p99 } = (counted.p99 ?? 0) > (server.p99 ?? 0) ? counted : server;
  const calls = Math.max(counted.calls, server.calls + counted.unsent);
  const failures = Math.max(counted.failures, server.failures + counted.unsent);
  return { ...counted, calls, failures, p50, p99 };
}

function estimateErrors(counted: Tally, server: Tally): Counts['errors'] {
  const errors = { ...counted.errors };
  if (counted.unsure === 0) return errors;
  for (const [code, count] of Object.entries(server.errors)) {
    // A caller that runs out of time cancels its call, so these two codes name the same calls.
    const known = code === 'CANCELLED' ? (counted.errors.DEADLINE_EXCEEDED ?? 0) : 0;
    if (count - known > (errors[code] ?? 0)) errors[code] = count - known;
  }
  return errors;
}

const measured = (tally: Tally): Step => ({ ...stepOf(tally), ...tally.durations.quantiles() });

/** The calls of one service, method, instance or calling application, as seen from each `End`. */
export class Row {
  readonly #kind: RowKind;
  readonly #views: Partial<Record<End, View>> = {};

  constructor(kind: RowKind) {
    this.#kind = kind;
  }

  /** Counts calls that were made during the `periodMs` before `now`. */
  add(end: End, counts: Counts, periodMs: number, now: number): void {
    const { windows, histories } = (this.#views[end] ??= this.#newView());
    for (const window of windows.values()) window.add(counts, now);
    for (const history of histories.values()) history.add(counts, periodMs, now);
  }

  isIdle(range: Range, now: number): boolean {
    return Object.values(this.#views).every(({ windows }) => windows.get(range)!.isIdle(now));
  }

  /** `since` is when counting began, so that a rate is right from the start. */
  figures(end: End, range: Range, now: number, since: number): Figures {
    const total = (of: End): Tally =>
      this.#views[of]?.windows.get(range)?.total(now) ?? new Tally();
    const [own, server] = [total(end), total('server')];
    const errors = estimateErrors(own, server);
    const failures = sum(errors);
    const step = estimate(measured(own), measured(server));
    const calls = Math.max(step.calls, failures);
    const from = Math.max(since, new Window(RANGE_MS[range]).start(now));
    const rate = calls / Math.max(1, (now - from) / 1000);
    const shed = server.errors.OVERLOADED ?? 0;
    const { retries, hedges } = own;
    return { calls, failures, rate, errors, p50: step.p50, p99: step.p99, shed, retries, hedges };
  }

  /** The step that begins at `index * stepMs`. */
  step(end: End, stepMs: number, index: number): Step {
    const at = (of: End): Step => this.#views[of]?.histories.get(stepMs)?.at(index) ?? EMPTY_STEP;
    return estimate(at(end), at('server'));
  }

  #newView(): View {
    const { ranges, histories } = this.#kind;
    return {
      windows: new Map(ranges.map((range) => [range, new Window(RANGE_MS[range])])),
      // The extra steps are those that are still open.
      histories: new Map(histories.map((it) => [it.stepMs, new History(it.stepMs, it.steps + 3)])),
    };
  }
}
