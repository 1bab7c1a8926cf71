import assert from 'node:assert/strict';
import { RetryBudget } from '../dist/call/retry-budget.js';

describe('a retry budget', () => {
  let now, budget;
  beforeEach(() => {
    now = 0;
    budget = new RetryBudget(() => now);
  });

  const call = (count) => Array.from({ length: count }, () => budget.deposit());
  function withdraw() {
    const allowed = budget.allows();
    if (allowed) budget.charge(1);
    return allowed;
  }
  const granted = (ask = withdraw) => Array.from({ length: 2000 }, ask).filter(Boolean).length;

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
      while (withdraw()) retries++;
    }
    assert.ok(retries > 12_500 && retries <= 12_610, `${retries} retries`);
  });

  it('allows any number until they are charged, and none until the debt is paid', () => {
    assert.equal(
      granted(() => budget.allows()),
      2000,
    );
    budget.charge(10 + 100);
    call(500);
    assert.equal(budget.allows(), false);
    call(6);
    assert.equal(granted(), 1);
  });

  it('forgives a debt a second after the last charge', () => {
    budget.charge(2000);
    now += 999;
    assert.equal(budget.allows(), false);
    now += 1;
    assert.equal(granted(), 10);
  });

  it('gives lost calls the reserve and 10 a second while it is in debt', () => {
    const [first, second] = [{}, {}];
    budget.charge(1000);
    assert.equal(
      granted(() => budget.withdrawLost(first, 50)),
      50,
    );
    now += 500;
    assert.equal(
      granted(() => budget.withdrawLost(second, 50)),
      5,
    );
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
