import assert from 'node:assert/strict';
import { RetryBudget } from '../dist/call/retry-budget.js';

describe('a retry budget', () => {
  let now, budget;
  beforeEach(() => {
    now = 0;
    budget = new RetryBudget(() => now);
  });

  const call = (count) => Array.from({ length: count }, () => budget.deposit());
  // With no call in flight there is no reserve, so each costs one.
  const withdraw = () => budget.withdrawLost('idle', 0);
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

  it('asks nothing of refused calls while they find room, also when it is spent', () => {
    assert.equal(
      granted(() => budget.withdrawLost('lost', 5)),
      5 + 10,
    );
    assert.equal(
      granted(() => budget.withdrawRefused()),
      2000,
    );
  });

  it('asks of a refused call the retries that such calls lately wasted, on average', () => {
    const refused = () => budget.withdrawRefused();
    assert.equal(granted(refused), 2000);
    budget.waste(2 * 2000);
    assert.equal(granted(refused), 10 / 2);
    now += 60_000;
    assert.equal(granted(refused), 2000);
  });

  it('gives lost calls the reserve when the rest is spent', () => {
    budget.waste(10);
    assert.equal(
      granted(() => budget.withdrawRefused()),
      1,
    );
    assert.equal(
      granted(() => budget.withdrawLost('lost', 50)),
      50,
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
