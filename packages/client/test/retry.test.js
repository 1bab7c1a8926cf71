import assert from 'node:assert/strict';
import { RetryBudget } from '../dist/call/retry-budget.js';
import { RetryPolicy } from '../dist/call/retry.js';

describe('the retry policy', () => {
  const other = { address: 'other' };
  const router = { choose: () => other, hasAlternative: () => true };
  const attemptOf = (idempotent, written = true) => ({
    call: { plan: { idempotent }, startedAt: 0, timeoutMs: 100, deadline: 100 },
    endpoint: { track: { inFlight: 0 } },
    written,
  });

  /** How often one call is sent again while its attempts keep failing in this way. */
  function resends(attempt, code, executed, now = 0) {
    const policy = new RetryPolicy(router, new RetryBudget(() => now));
    const failure = { code, executed };
    let count = 0;
    while (policy.remember(attempt, failure) && policy.next(attempt, failure, now) === other)
      count++;
    return count;
  }

  it('requeues what was never sent or met a drain, up to 32 attempts', () => {
    assert.equal(resends(attemptOf(false, false), 'OVERLOADED', 'no'), 31);
    assert.equal(resends(attemptOf(false), 'UNAVAILABLE', 'no'), 31);
  });

  it("retries a server's refusal twice", () => {
    assert.equal(resends(attemptOf(false), 'OVERLOADED', 'no'), 2);
  });

  for (const [refusalMs, percent] of [
    [1, 22],
    [100, 28],
    [1000, 81],
  ]) {
    it(`adds 20 to ${percent}% to the load of a fleet that refuses everything after ${refusalMs} ms`, () => {
      let now = 0;
      const budget = new RetryBudget(() => now);
      const policy = new RetryPolicy(router, budget);
      const failure = { code: 'OVERLOADED', executed: 'no' };
      const sentAt = [];
      let retries = 0;
      for (; now < 60_000; now++) {
        budget.deposit();
        sentAt[now] = [attemptOf(false)];
        for (const attempt of sentAt[now - refusalMs] ?? []) {
          policy.remember(attempt, failure);
          if (policy.next(attempt, failure, 0) !== other)
            policy.failed(attempt.call.history, failure);
          else sentAt[now].push(attempt);
        }
        retries += sentAt[now].length - 1;
      }
      assert.ok(retries > 12_000 && retries < 600 * percent, `${retries} retries of 60,000 calls`);
    });
  }

  it('charges for a refused call only if no instance admitted it', () => {
    const allowsAfter = (executed) => {
      const budget = new RetryBudget(() => 0);
      new RetryPolicy(router, budget).failed({ unpaid: 20 }, { executed });
      return budget.allows();
    };
    assert.deepEqual(['no', 'maybe', 'yes'].map(allowsAfter), [false, true, true]);
  });

  it('repeats a call that may have run only if it is idempotent and its connection was lost', () => {
    assert.equal(resends(attemptOf(true), 'UNAVAILABLE', 'maybe'), 2);
    assert.equal(resends(attemptOf(false), 'UNAVAILABLE', 'maybe'), 0);
    assert.equal(resends(attemptOf(true), 'UNAVAILABLE', 'yes'), 0);
    assert.equal(resends(attemptOf(true), 'OVERLOADED', 'yes'), 0);
    assert.equal(resends(attemptOf(true), 'INTERNAL', 'maybe'), 0);
  });

  it('sends nothing after the deadline', () => {
    assert.equal(resends(attemptOf(true), 'UNAVAILABLE', 'no', 100), 0);
  });

  it('takes a written call from a silent instance only if it is idempotent, after half its time', () => {
    const policy = new RetryPolicy(router, new RetryBudget());
    const leaves = (attempt) => [49, 50].map((now) => policy.shouldLeave(attempt, now));
    assert.deepEqual(leaves(attemptOf(false, false)), [true, true]);
    assert.deepEqual(leaves(attemptOf(true)), [false, true]);
    assert.deepEqual(leaves(attemptOf(false)), [false, false]);
  });
});
