import type { MonitorReport } from '#monitoring';
import type { CallEnd, CallRow } from '../api/types.js';

export const MAX_RECORDS = 10_000;
const MAX_FOUND = 200;

export interface CallQuery {
  readonly group: string;
  readonly service?: string;
  /** Part of a trace id, name, address, code or message. */
  readonly search: string;
}

type Ends = Partial<Record<CallEnd['side'], CallEnd>>;

function rowOf({ client, server }: Ends): CallRow {
  const { traceId, service, method, startedAt, durationMs } = (client ?? server)!;
  // The caller's account wins, as the outcome that counted.
  const failed = client?.code === undefined ? server : client;
  return {
    ...{ traceId, service, method, startedAt, durationMs },
    caller: client?.app ?? server?.peerApp ?? server?.peer,
    instance: server?.instance ?? client?.peer,
    code: failed?.code,
    error: failed?.error,
    seenBy: [client, server].flatMap((end) => end?.side ?? []),
  };
}

/** A trace can hold many calls of one method, so each record joins only one from the other end. */
function pair(records: Iterable<CallEnd>): Ends[] {
  const calls: Ends[] = [];
  const alone = new Map<string, Ends[]>();
  for (const record of records) {
    const { side, traceId, service, method, code } = record;
    const keyAt = (end: string): string => JSON.stringify([end, traceId, service, method, !code]);
    const partner = alone.get(keyAt(side === 'server' ? 'client' : 'server'))?.shift();
    if (partner) {
      partner[side] = record;
      continue;
    }
    const ends = { [side]: record };
    calls.push(ends);
    if (traceId === '') continue;
    const key = keyAt(side);
    if (!alone.get(key)?.push(ends)) alone.set(key, [ends]);
  }
  return calls;
}

/** Recent failed and sampled calls. The noisiest service loses its records first. */
export class CallLog {
  readonly #now: () => number;
  /** One for each service's failures, and one for all samples. The oldest record comes first. */
  readonly #queues = new Map<string, CallEnd[]>();
  #size = 0;

  constructor(now: () => number) {
    this.#now = now;
  }

  add({ side, group, app, instance, records }: MonitorReport): void {
    const now = this.#now();
    for (const record of records) {
      const key = record.code === undefined ? 'samples' : JSON.stringify([group, record.service]);
      // A sender whose clock runs ahead must not stay at the top of the list.
      const startedAt = Math.min(record.startedAt, now);
      const end = { ...record, startedAt, side, group, app, instance };
      if (!this.#queues.get(key)?.push(end)) this.#queues.set(key, [end]);
      this.#size++;
    }
    while (this.#size > MAX_RECORDS) this.#trimLongest();
  }

  /** The newest failures that match. A search also finds sampled successes, by their trace id. */
  find({ group, service, search }: CallQuery): CallRow[] {
    const wanted = search.trim().toLowerCase();
    const has = (text: string | undefined): boolean => !!text?.toLowerCase().includes(wanted);
    const matches = (row: CallRow): boolean => {
      if (row.code === undefined) return wanted !== '' && has(row.traceId);
      const { traceId, caller, instance, code, error } = row;
      return [traceId, `${row.service}.${row.method}`, caller, instance, code, error].some(has);
    };
    const records = [...this.#queues.values()]
      .flat()
      .filter((it) => it.group === group && (service === undefined || it.service === service));
    const rows = pair(records).map(rowOf).filter(matches);
    return rows.sort((a, b) => b.startedAt - a.startedAt).slice(0, MAX_FOUND);
  }

  #trimLongest(): void {
    let [key, longest]: [string, CallEnd[]] = ['', []];
    for (const entry of this.#queues) if (entry[1].length > longest.length) [key, longest] = entry;
    // More than is needed, so that the next reports find room without a search.
    this.#size -= longest.splice(0, Math.ceil(longest.length / 20)).length;
    if (longest.length === 0) this.#queues.delete(key);
  }
}
