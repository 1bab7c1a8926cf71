import type { Context, Metadata } from '#interface';
import { didYouMean, MAX_TIMER_MS } from '#support';
import { RESERVED_PREFIX } from '#wire';

/** What `withOptions` sets for the calls of one view of a client. */
export interface CallOptions {
  /** The time for a whole call, in ms. Default: the client's. */
  readonly timeoutMs?: number;
  /** Cancels the calls when it aborts. */
  readonly signal?: AbortSignal;
  /** Reaches the handler's `context.metadata`. It travels only in THeader. */
  readonly metadata?: Readonly<Metadata>;
  /** With the `'consistent-hash'` balancer, equal keys go to the same instance. */
  readonly hashKey?: string | number | bigint;
  /** A handler's context. Its deadline, cancellation and trace id carry over. */
  readonly parent?: Context;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/** Why `metadata` cannot be sent, if it cannot. */
export function metadataProblem(metadata: unknown): string | undefined {
  if (!isObject(metadata) || Symbol.iterator in metadata) {
    return 'expected a plain object of strings';
  }
  for (const [name, value] of Object.entries(metadata)) {
    if (typeof value !== 'string') return `"${name}" must be a string, not ${typeof value}`;
    if (name.startsWith(RESERVED_PREFIX)) return `"${name}" has the reserved prefix "tk-"`;
  }
  return undefined;
}

// Checked by hand, since a view is often made for a single call.
const PROBLEMS: Record<keyof CallOptions, (value: unknown) => string | undefined | false> = {
  timeoutMs: (value) =>
    !(typeof value === 'number' && value > 0 && value <= MAX_TIMER_MS) &&
    `expected a number of ms above 0, up to ${MAX_TIMER_MS}`,
  signal: (value) => !(isObject(value) && 'aborted' in value) && 'expected an AbortSignal',
  metadata: metadataProblem,
  hashKey: (value) =>
    !['string', 'number', 'bigint'].includes(typeof value) && 'expected a string or a number',
  parent: (value) => !(isObject(value) && 'signal' in value) && "expected a handler's context",
};

/** `added` on top of `base`. Metadata is merged, and an `undefined` changes nothing. */
export function mergeCallOptions(base: CallOptions | undefined, added: CallOptions): CallOptions {
  if (typeof added !== 'object' || added === null) {
    throw new TypeError('withOptions: the second argument must be an object of options.');
  }
  for (const name in added) {
    if (!Object.hasOwn(PROBLEMS, name)) {
      const guess = didYouMean(name, Object.keys(PROBLEMS));
      throw new TypeError(`withOptions: unknown option "${name}".${guess}`);
    }
    const value = added[name as keyof CallOptions];
    const problem = value !== undefined && PROBLEMS[name as keyof CallOptions](value);
    if (problem) throw new TypeError(`withOptions: option "${name}": ${problem}.`);
  }
  return {
    timeoutMs: added.timeoutMs ?? base?.timeoutMs,
    signal: added.signal ?? base?.signal,
    metadata: added.metadata ? { ...base?.metadata, ...added.metadata } : base?.metadata,
    hashKey: added.hashKey ?? base?.hashKey,
    parent: added.parent ?? base?.parent,
  };
}
