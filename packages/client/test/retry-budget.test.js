import assert from 'node:assert/strict';
import { RetryBudget } from '../dist/call/retry-budget.js';

describe('a retry budget', () => {
  let now, budget;
  beforeEach(() => {
    now = 0;
    budget = new RetryBudget(() => now);
  });

  const call = (count) => Array.from({ length: count }, () => budget.deposit());
  const granted = (withdraw = () => budget.withdraw()) =>
    Array.from({ length: 2000 }, withdraw).filter(Boolean).length;

  it('gives 10 a second without any call, and does not save them up', () => {
    assert.equal(granted(), 10);
    now += 500;
    assert.equal(granted(), 5);
    now += 60_000;
    assert.equal(granted(), 10);
  });

  it('adds a fifth of the calls', () => {
    call(1003);
    assert.equal(granted(), 10 + 200);
  });

  it('lets what was earned fade', () => {
    call(1280);
    now += 10_000;
    assert.equal(granted(), 10 + Math.floor(256 / Math.E));
  });

  it('holds retries to 20% plus 10 a second when every call fails', () => {
    let retries = 0;
    for (now = 1; now <= 60_000; now++) {
      budget.deposit();
      while (budget.withdraw()) retries++;
    }
    assert.ok(retries > 12_500 && retries <= 12_610, `${retries} retries`);
  });

  it('covers one burst of refusals, and then only retries that were answered', () => {
    const [full, other] = [{}, {}];
    assert.equal(
      granted(() => budget.withdrawRefused(full, 100)),
      10 + 100,
    );
    assert.equal(
      granted(() => budget.withdrawRefused(other, 100)),
      0,
    );
    budget.refund();
    assert.equal(
      granted(() => budget.withdrawRefused(full, 100)),
      1,
    );
    assert.equal(
      granted(() => budget.withdrawLost(other, 50)),
      50,
    );
  });

  it('covers a larger burst of refusals once all retries of the last were answered', () => {
    const full = {};
    for (const burst of [60, 200, 1000]) {
      const retries = granted(() => budget.withdrawRefused(full, burst));
      assert.ok(retries >= burst, `${retries} of ${burst}`);
      for (let n = 0; n < retries; n++) budget.refund();
    }
  });

  it('covers the calls of one lost instance from its reserve, and of another after 10 s', () => {
    const [first, second] = [{}, {}];
    assert.equal(
      granted(() => budget.withdrawLost(first, 500)),
      500 + 10,
    );
    assert.equal(
      granted(() => budget.withdrawLost(second, 500)),
      0,
    );
    now += 10_000;
    assert.equal(
      granted(() => budget.withdrawLost(second, 300)),
      300 + 10,
    );
  });
});
