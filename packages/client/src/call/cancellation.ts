import type { Context } from '#interface';
import type { Call } from './call.js';

interface Subscription {
  readonly calls: Set<Call>;
  readonly listener: () => void;
}

/** One listener for each signal, however many calls share it: Node warns from the eleventh on. */
const subscriptions = new WeakMap<AbortSignal, Subscription>();

export function signalsOf(
  signal: AbortSignal | undefined,
  parent: Context | undefined,
): AbortSignal[] | undefined {
  if (parent === undefined) return signal && [signal];
  return signal === undefined ? [parent.signal] : [signal, parent.signal];
}

/** Gives up `call` because `signal` aborted. A signal that timed out counts as a deadline. */
export function cancel(call: Call, signal: AbortSignal): void {
  const reason = signal.reason as { code?: unknown; name?: unknown } | undefined;
  if (reason?.code === 'DEADLINE_EXCEEDED' || reason?.name === 'TimeoutError') {
    call.abandon('DEADLINE_EXCEEDED', 'The deadline of its signal or parent passed.', reason);
  } else {
    call.abandon('CANCELLED', 'The caller cancelled it.', reason);
  }
}

export function followSignal(call: Call, signal: AbortSignal): void {
  let subscription = subscriptions.get(signal);
  if (subscription === undefined) {
    const calls = new Set<Call>();
    // Newest first: a waiting call must not be sent on the connection that an older one frees.
    const listener = (): void => {
      for (const each of [...calls].reverse()) if (calls.has(each)) cancel(each, signal);
    };
    subscriptions.set(signal, (subscription = { calls, listener }));
    signal.addEventListener('abort', listener);
  }
  subscription.calls.add(call);
}

export function leaveSignal(call: Call, signal: AbortSignal): void {
  const subscription = subscriptions.get(signal);
  if (!subscription?.calls.delete(call) || subscription.calls.size > 0) return;
  signal.removeEventListener('abort', subscription.listener);
  subscriptions.delete(signal);
}
