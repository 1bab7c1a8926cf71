import type { MonitorReport } from '#monitoring';
import type { Chart, End, Figures, Range } from '../api/types.js';
import { History, type Step } from './history.js';
import { LastMinute } from './last-minute.js';

export interface Place {
  readonly group: string;
  readonly service: string;
}

type Side = MonitorReport['side'];
/** A server's reports are broken down by instance, a client's by application, both by method. */
type Breakdown = 'instance' | 'app' | `${Side} method`;

interface Totals {
  readonly recent: LastMinute;
  readonly fine: History;
  readonly coarse: History;
}

interface ServiceTotals extends Place, Readonly<Record<Side, Totals>> {
  readonly rows: Map<Breakdown, Map<string, LastMinute>>;
}

/** Each takes about 40 KB. */
export const MAX_SERVICES = 1000;
/** Instances, calling applications and methods that are busy, together. Each takes about 10 KB. */
export const MAX_ROWS = 10_000;

const STEP_MS = { fine: 5000, coarse: 60_000 };
const RANGES = {
  '5m': { tier: 'fine', steps: 60 },
  '15m': { tier: 'fine', steps: 180 },
  '1h': { tier: 'coarse', steps: 60 },
  '6h': { tier: 'coarse', steps: 360 },
} as const;
/** A step is charted once the reports that overlap its end have had time to arrive. */
const SETTLE_MS = 1500;
const SWEEP_EVERY_MS = 10_000;
const CAPPED_FOR_MS = 60_000;

const NOTHING = new LastMinute();
const keyOf = ({ group, service }: Place): string => JSON.stringify([group, service]);

const newTotals = (): Totals => ({
  recent: new LastMinute(),
  fine: new History(STEP_MS.fine, RANGES['15m'].steps + 2),
  coarse: new History(STEP_MS.coarse, RANGES['6h'].steps + 2),
});

/**
 * Both ends report a call, so their counts are never added. Either may miss some: servers know
 * nothing of calls that never arrive, and other stacks do not report. The fuller count is taken.
 */
function once<T extends Step>(end: End, read: (side: Side) => T): T {
  if (end !== 'both') return read(end);
  const [server, client] = [read('server'), read('client')];
  const { p50, p99 } = server.p50 === undefined ? client : server;
  const calls = Math.max(server.calls, client.calls);
  return { ...(client.failures > server.failures ? client : server), calls, p50, p99 };
}

/** The sums of all reports, placed in time by the console's clock alone. */
export class Traffic {
  readonly #now: () => number;
  readonly #since: number;
  /** The one that was reported longest ago comes first. */
  readonly #services = new Map<string, ServiceTotals>();
  #rowCount = 0;
  #sweptAt = -Infinity;
  #cappedAt = -Infinity;

  constructor(now: () => number) {
    this.#now = now;
    this.#since = now();
  }

  /** Whether something was lately left out, for want of room. */
  get capped(): boolean {
    return this.#now() - this.#cappedAt < CAPPED_FOR_MS;
  }

  add({ side, group, app, instance, from, to, methods }: MonitorReport): void {
    const now = this.#now();
    if (Math.abs(now - this.#sweptAt) >= SWEEP_EVERY_MS) this.#sweep(now);
    for (const stats of methods) {
      const totals = this.#totalsFor({ group, service: stats.service }, now);
      if (!totals) continue;
      const { recent, fine, coarse } = totals[side];
      recent.add(stats, now);
      fine.add(stats, to - from, now);
      coarse.add(stats, to - from, now);
      this.#rowFor(totals, `${side} method`, stats.method, now)?.add(stats, now);
      if (side === 'server') this.#rowFor(totals, 'instance', instance, now)?.add(stats, now);
      else this.#rowFor(totals, 'app', app, now)?.add(stats, now);
    }
  }

  /** The services that were called in the last minute, whether they are registered or not. */
  busyServices(group: string): string[] {
    const now = this.#now();
    const all = [...this.#services.values()];
    return all.filter((it) => it.group === group && !isIdle(it, now)).map((it) => it.service);
  }

  /** The instances, calling applications or methods that were reported in the last minute. */
  names(place: Place, by: Breakdown): string[] {
    const now = this.#now();
    const rows = [...(this.#services.get(keyOf(place))?.rows.get(by) ?? [])];
    return rows.filter(([, row]) => !row.isIdle(now)).map(([name]) => name);
  }

  ofService(place: Place, end: End): Figures {
    const totals = this.#services.get(keyOf(place));
    return this.#figures(end, (side) => totals?.[side].recent);
  }

  ofMethod(place: Place, method: string, end: End): Figures {
    return this.#figures(end, (side) => this.#row(place, `${side} method`, method));
  }

  ofInstance(place: Place, address: string): Figures {
    return this.#figures('server', () => this.#row(place, 'instance', address));
  }

  ofCaller(place: Place, app: string): Figures {
    return this.#figures('client', () => this.#row(place, 'app', app));
  }

  chart(place: Place, end: End, range: Range): Chart {
    const { tier, steps } = RANGES[range];
    const stepMs = STEP_MS[tier];
    const totals = this.#services.get(keyOf(place));
    const chart: Chart = { times: [], calls: [], failures: [], p50: [], p99: [] };
    const open = Math.floor((this.#now() - SETTLE_MS) / stepMs);
    for (let index = open - steps; index < open; index++) {
      const endsAt = (index + 1) * stepMs;
      // The console's first step is only partly seen, and its first second has no reports.
      const seconds = Math.min(stepMs, endsAt - this.#since) / 1000;
      const read = (side: Side): Step =>
        totals?.[side][tier].at(index) ?? { calls: 0, failures: 0 };
      const step = seconds >= 2 ? once(end, read) : undefined;
      chart.times.push(endsAt);
      chart.calls.push(step ? step.calls / seconds : null);
      chart.failures.push(step ? step.failures / seconds : null);
      chart.p50.push(step?.p50 ?? null);
      chart.p99.push(step?.p99 ?? null);
    }
    return chart;
  }

  #figures(end: End, find: (side: Side) => LastMinute | undefined): Figures {
    const now = this.#now();
    let rate = 0;
    const figures = once(end, (side) => {
      const ofSide = (find(side) ?? NOTHING).figures(now, this.#since);
      rate = Math.max(rate, ofSide.rate);
      return ofSide;
    });
    return { ...figures, rate };
  }

  #row(place: Place, by: Breakdown, name: string): LastMinute | undefined {
    return this.#services.get(keyOf(place))?.rows.get(by)?.get(name);
  }

  #totalsFor(place: Place, now: number): ServiceTotals | undefined {
    const key = keyOf(place);
    let totals = this.#services.get(key);
    if (!totals && this.#services.size >= MAX_SERVICES) {
      const [oldestKey, oldest] = this.#services.entries().next().value!;
      if (!isIdle(oldest, now)) return void (this.#cappedAt = now);
      this.#services.delete(oldestKey);
    }
    totals ??= { ...place, server: newTotals(), client: newTotals(), rows: new Map() };
    this.#services.delete(key);
    this.#services.set(key, totals);
    return totals;
  }

  #rowFor(
    { rows }: ServiceTotals,
    by: Breakdown,
    name: string,
    now: number,
  ): LastMinute | undefined {
    let row = rows.get(by)?.get(name);
    if (row) return row;
    if (this.#rowCount >= MAX_ROWS) return void (this.#cappedAt = now);
    this.#rowCount++;
    row = new LastMinute();
    rows.set(by, (rows.get(by) ?? new Map<string, LastMinute>()).set(name, row));
    return row;
  }

  #sweep(now: number): void {
    this.#sweptAt = now;
    this.#rowCount = 0;
    for (const { rows } of this.#services.values()) {
      for (const byName of rows.values()) {
        for (const [name, row] of byName) if (row.isIdle(now)) byName.delete(name);
        this.#rowCount += byName.size;
      }
    }
  }
}

function isIdle({ server, client }: ServiceTotals, now: number): boolean {
  return server.recent.isIdle(now) && client.recent.isIdle(now);
}
