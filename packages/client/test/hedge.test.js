import assert from 'node:assert/strict';
import { HedgeBudget } from '../dist/call/hedge-budget.js';
import { HedgeDelay } from '../dist/call/hedge-delay.js';

describe("a method's hedge delay", () => {
  const after = (latencies) => {
    const delay = new HedgeDelay();
    for (const latencyMs of latencies) delay.record(latencyMs);
    return delay.ms;
  };

  it('is unknown at first, then the slowest of a few calls, and never under 10 ms', () => {
    assert.deepEqual([after([]), after([300, 500, 400]), after([1, 2])], [Infinity, 500, 10]);
  });

  it('is the 95th percentile of the last 128 calls', () => {
    const recent = Array.from({ length: 128 }, (_, i) => 128 - i);
    assert.equal(after([...Array(128).fill(9000), ...recent]), 122);
  });
});

describe('a hedge budget', () => {
  function hedges(budget, calls) {
    let sent = 0;
    for (let i = 0; i < calls; i++) {
      budget.deposit();
      for (; budget.admits(false, 0); sent++) budget.withdraw(false);
    }
    return sent;
  }

  it('stays under a tenth of the calls when every call is slow', () => {
    const sent = hedges(new HedgeBudget(), 1000);
    assert.ok(sent >= 80 && sent <= 85, `${sent} hedges`);
  });

  it('saves up no more than 100', () => {
    const budget = new HedgeBudget();
    for (let i = 0; i < 100_000; i++) budget.deposit();
    assert.equal(hedges(budget, 1), 100);
  });

  it('admits a rescue when it is empty, and nothing for a second after a refusal', () => {
    const budget = new HedgeBudget();
    hedges(budget, 1);
    assert.deepEqual([budget.admits(false, 0), budget.admits(true, 0)], [false, true]);
    budget.overloaded(0);
    assert.deepEqual([budget.admits(true, 999), budget.admits(true, 1000)], [false, true]);
  });
});
