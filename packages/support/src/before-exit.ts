/** Work, such as a scheduled job, that `bootstrap` closes before it ends the process. */
export interface ClosingWork {
  /** The longest that `close` takes, in ms. */
  readonly timeoutMs: number;
  /** It never rejects, and may be called more than once. */
  close(): Promise<void>;
}

// On the global object, so that every copy of this package in the process shares it.
const KEY = Symbol.for('thriftkeeper.closingWork');
const holder = globalThis as { [KEY]?: Set<ClosingWork> };

/** Has `work` closed before `bootstrap` exits, until the result is called. */
export function closeBeforeExit(work: ClosingWork): () => void {
  const all = (holder[KEY] ??= new Set());
  all.add(work);
  return () => void all.delete(work);
}

/** Begins to close all such work, side by side. It is `done` within `timeoutMs`. */
export function closeAllWork(): { timeoutMs: number; done: Promise<unknown> } {
  const all = [...(holder[KEY] ?? [])];
  return {
    timeoutMs: Math.max(0, ...all.map(({ timeoutMs }) => timeoutMs)),
    done: Promise.all(all.map((work) => work.close())),
  };
}
