import type { Logger } from '#interface';
import { Meter, OTHER } from './meter.js';
import { MonitorLink, type MonitorTarget } from './monitor-link.js';
import {
  MAX_CODE,
  MAX_METHODS,
  MAX_RECORDS,
  MAX_TEXT,
  type CallRecord,
  type MonitorReport,
  type ReportSource,
} from './report.js';

const REPORT_INTERVAL_MS = 1000;
/** How long a closing server or client waits for its last report to be taken. */
const LAST_REPORT_MS = 500;
/** Of a batch's records, so that samples of successful calls never crowd out failures. */
const MAX_SAMPLES = 20;
const MAX_METERS = 4096;

/** What names a call in its record. */
export type CallIdentity = Pick<CallRecord, 'traceId' | 'service' | 'method' | 'peer' | 'peerApp'>;

const clip = (text: string): string => text.slice(0, MAX_TEXT);

/** Collects what one server or client measures, and posts it to every monitor once a second. */
export class Reporter {
  /** Whether there is a monitor. While there is none, callers skip all measuring. */
  active = false;
  readonly #source: ReportSource;
  readonly #logger: Logger;
  readonly #meters = new Map<string, Meter>();
  #links = new Map<string, MonitorLink>();
  #records: CallRecord[] = [];
  #samples = 0;
  #from = 0;
  #timer: NodeJS.Timeout | undefined;
  #closing: Promise<void> | undefined;

  constructor({ side, group, app, instance }: ReportSource, logger: Logger) {
    this.#source = { side, group: clip(group), app: clip(app), instance: clip(instance) };
    this.#logger = logger;
  }

  setMonitors(monitors: readonly MonitorTarget[]): void {
    if (!this.#closing) this.#connect(monitors);
  }

  /** The meter of a method. Callers keep it, so that a call costs no look-up. */
  meter(service: string, method: string): Pick<Meter, 'record'> {
    const keyOf = (): string => JSON.stringify([service, method]);
    if (this.#meters.size >= MAX_METERS && !this.#meters.has(keyOf())) service = method = OTHER;
    let meter = this.#meters.get(keyOf());
    if (!meter) this.#meters.set(keyOf(), (meter = new Meter(clip(service), clip(method))));
    return meter;
  }

  /**
   * Counts a finished call of either end, and records it if it failed or is `sampled`. `identify`
   * runs only then, since most calls are only counted.
   */
  report(
    meter: Pick<Meter, 'record'>,
    durationMs: number,
    failure: { readonly code: string; readonly message: string } | undefined,
    sampled: boolean,
    identify: () => CallIdentity,
  ): void {
    meter.record(durationMs, failure?.code);
    if ((failure === undefined && !sampled) || !this.wantsRecord()) return;
    this.record({
      ...identify(),
      startedAt: Date.now() - durationMs,
      durationMs,
      code: failure?.code,
      // The text of this one code can quote an argument.
      error: failure?.code === 'INVALID_DATA' ? undefined : failure?.message,
    });
  }

  /** Whether this batch has room for a record. Callers ask before they build one. */
  wantsRecord(): boolean {
    return this.active && this.#records.length < MAX_RECORDS;
  }

  record(call: CallRecord): void {
    if (!this.wantsRecord()) return;
    if (call.code === undefined && this.#samples++ >= MAX_SAMPLES) return;
    this.#records.push({
      traceId: clip(call.traceId),
      service: clip(call.service),
      method: clip(call.method),
      peer: clip(call.peer),
      peerApp: call.peerApp && clip(call.peerApp),
      startedAt: call.startedAt,
      durationMs: Math.max(0, call.durationMs),
      code: call.code?.slice(0, MAX_CODE),
      error: call.error && clip(call.error),
    });
  }

  /** Posts what has been measured since the last report. */
  flush(): void {
    const methods = [...this.#meters.values()].flatMap((meter) => meter.take() ?? []);
    const records = this.#records;
    const period = { from: this.#from, to: Date.now() };
    this.#records = [];
    this.#samples = 0;
    this.#from = period.to;
    while (methods.length > 0 || records.length > 0) {
      const report: MonitorReport = {
        format: 1,
        ...this.#source,
        ...period,
        methods: methods.splice(0, MAX_METHODS),
        records: records.splice(0),
      };
      const body = Buffer.from(JSON.stringify(report));
      for (const link of this.#links.values()) link.send(body);
    }
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#sendLastReport());
  }

  async #sendLastReport(): Promise<void> {
    this.flush();
    await new Promise((resolve) => {
      // Referenced, since the sockets are not: the program must not end inside `await close()`.
      const timer = setTimeout(resolve, LAST_REPORT_MS);
      void Promise.all([...this.#links.values()].map((link) => link.drained()))
        .then(resolve)
        .finally(() => clearTimeout(timer));
    });
    this.#connect([]);
  }

  #connect(monitors: readonly MonitorTarget[]): void {
    // A first monitor starts from a clean period.
    if (!this.active) this.flush();
    const previous = this.#links;
    this.#links = new Map(
      monitors.map((target) => {
        const key = `${target.token} ${target.url}`;
        return [key, previous.get(key) ?? new MonitorLink(target, this.#logger)];
      }),
    );
    for (const [key, link] of previous) if (!this.#links.has(key)) link.close();
    this.active = this.#links.size > 0;
    if (this.active) {
      this.#timer ??= setInterval(() => this.flush(), REPORT_INTERVAL_MS).unref();
    } else {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
  }
}
