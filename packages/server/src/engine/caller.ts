import { MAX_TIMER_MS } from '#support';
import { Header, numberIn, type HeaderEntries } from '#wire';

/** What a request's THeader says. Requests with the same header share one of these. */
export class Caller {
  readonly entries: HeaderEntries;
  /** Whether it speaks our extensions. */
  readonly ours: boolean;
  /** `Infinity` where it gives none. */
  readonly timeoutMs: number;
  readonly key: string | undefined;
  readonly range: string | undefined;
  readonly app: string | undefined;

  constructor(entries: HeaderEntries) {
    this.entries = entries;
    this.ours = numberIn(entries, Header.version) !== undefined;
    const timeoutMs = numberIn(entries, Header.timeout);
    // A longer timer would fire at once.
    this.timeoutMs = timeoutMs === undefined ? Infinity : Math.min(timeoutMs, MAX_TIMER_MS);
    this.key = entries[Header.key];
    this.range = entries[Header.range];
    this.app = entries[Header.app];
  }
}

/** A caller without THeader. */
export const ANONYMOUS = new Caller({});
