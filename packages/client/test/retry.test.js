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

  /**
   * Makes `callsAt(now)` calls in each millisecond. `refuses` decides an attempt by the time, the
   * tries before it and the start of its call. Returns the times of the retries, and the starts of
   * the calls that failed.
   */
  function simulate({
    seconds,
    refuses,
    callsAt = () => 1,
    refusalMs = 1,
    handlerMs = 1,
    timeoutMs = Infinity,
  }) {
    let now = 0;
    const budget = new RetryBudget(() => now);
    const policy = new RetryPolicy(router, budget);
    const refusal = { code: 'OVERLOADED', executed: 'no' };
    const timeout = { code: 'DEADLINE_EXCEEDED', executed: 'maybe' };
    const [due, retried, failed] = [[], [], []];
    function send(attempt) {
      const { history, startedAt, deadline } = attempt.call;
      const refused = refuses(now, history?.busy.length ?? 0, startedAt);
      const endsAt = now + (refused ? refusalMs : handlerMs);
      if (endsAt >= deadline) (due[deadline] ??= []).push([attempt, timeout]);
      else if (refused) (due[endsAt] ??= []).push([attempt, refusal]);
    }
    for (; now < seconds * 1000; now++) {
      for (let left = callsAt(now); left > 0; left--) {
        const attempt = attemptOf(false);
        Object.assign(attempt.call, { startedAt: now, deadline: now + timeoutMs });
        budget.deposit();
        send(attempt);
      }
      for (const [attempt, failure] of due[now] ?? []) {
        if (policy.remember(attempt, failure) && policy.next(attempt, failure, now) === other) {
          retried.push(now);
          send(attempt);
        } else {
          policy.failed(attempt.call.history, failure);
          failed.push(attempt.call.startedAt);
        }
      }
    }
    return { retried, failed };
  }

  for (const [how, percent, options] of [
    ['at once', 21, {}],
    ['after 100 ms', 21, { refusalMs: 100 }],
    ['after a second', 21, { refusalMs: 1000 }],
    ['so slowly that retries time out', 21, { refusalMs: 400, timeoutMs: 1000 }],
    ['in bursts a second apart', 27, { callsAt: (now) => (now % 1000 === 0 ? 1000 : 0) }],
  ]) {
    it(`adds ${percent}% to the load of a fleet that refuses everything ${how}`, () => {
      const { retried } = simulate({ seconds: 60, refuses: () => true, ...options });
      const { length } = retried.filter((at) => at >= 20_000);
      assert.equal(Math.round(length / 400), percent, `${length} retries of the last 40,000 calls`);
    });
  }

  it('fails no slow call that finds room at its third instance, beside 5% that find none', () => {
    const doomed = (startedAt) => startedAt % 20 === 0;
    const refuses = (now, tries, startedAt) => tries < 2 || doomed(startedAt);
    const { failed } = simulate({ seconds: 10, handlerMs: 5000, refuses });
    assert.equal(failed.length, 500);
    assert.ok(failed.every(doomed));
  });

  it('retries every call within 3 s after an instance has room again', () => {
    const refuses = (now, tries) => now < 10_000 || tries < 2;
    const { failed } = simulate({ seconds: 20, handlerMs: 5000, refuses });
    assert.ok(failed.at(-1) > 9900 && failed.at(-1) < 13_000, `${failed.at(-1)} ms`);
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
