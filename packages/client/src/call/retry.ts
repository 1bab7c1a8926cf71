import type { Failure } from '#wire';
import type { Router } from '../fleet/router.js';
import type { PendingCall } from './pending-call.js';
import type { RetryBudget } from './retry-budget.js';

/** Retries of one call that spend the budget. */
const MAX_RETRIES = 2;

/** Instances that one call may try. Free moves are many only when much of a fleet dies at once. */
const MAX_ATTEMPTS = 32;

/**
 * Decides whether a call goes to another instance after a failed attempt, and sends it there.
 * A call runs twice only if it is idempotent.
 */
export function retry(
  call: PendingCall,
  failure: Failure,
  router: Router,
  budget: RetryBudget,
): boolean {
  const { code, executed } = failure;
  const endpoint = call.endpoint!;
  const didNotRun = executed === 'no' && (code === 'UNAVAILABLE' || code === 'OVERLOADED');
  const lost = executed === 'maybe' && code === 'UNAVAILABLE' && call.plan.idempotent;
  if (!didNotRun && !lost) return false;

  const now = performance.now();
  const tried = (call.tried ??= []);
  if (now >= call.deadline || tried.push(endpoint) >= MAX_ATTEMPTS) return false;
  // A connection can be lost, with its worker, while the only instance lives on.
  if (lost && !router.hasAlternative(call)) tried.pop();
  if (!router.canRoute(call, code)) return false;

  const free = didNotRun && (!call.written || code === 'UNAVAILABLE');
  if (!free) {
    if (call.retries++ >= MAX_RETRIES) return false;
    if (!(lost ? budget.withdrawLost(endpoint, endpoint.inFlight + 1) : budget.withdraw())) {
      return false;
    }
  }
  call.mayHaveRun ||= lost;
  call.written = false;
  call.delayed = true;
  call.attemptStartedAt = now;
  router.send(call);
  return true;
}
