import assert from 'node:assert/strict';
import { Health } from '../dist/endpoint/health.js';
import { FakeClock } from './fake-clock.js';

describe("an instance's health", () => {
  let clock, health, answer, probes;
  beforeEach(() => {
    [clock, answer, probes] = [new FakeClock(), 'unreachable', []];
    const probe = async () => (probes.push(clock.now), answer);
    health = new Health({ probe, onHealthChange() {} }, clock, () => 0);
  });

  it('is probed with back-off up to 2 s while unreachable, and returns when it answers', async () => {
    health.observe('unreachable', 'Refused.');
    await clock.advance(7100);
    assert.deepEqual(probes, [100, 300, 700, 1500, 3100, 5100, 7100]);
    assert.deepEqual([health.state, health.reason], ['unreachable', 'Refused.']);
    answer = 'serving';
    await clock.advance(2000);
    assert.deepEqual([health.state, clock.timers.size], ['active', 0]);
  });

  it('stays out longer each time that it passes a probe and answers no call', async () => {
    answer = 'serving';
    const outForMs = async () => {
      const since = clock.now;
      health.observe('unreachable', 'Closed.');
      await clock.advance(2000);
      return probes.at(-1) - since;
    };
    assert.deepEqual([await outForMs(), await outForMs(), await outForMs()], [100, 200, 400]);
    health.served();
    assert.equal(await outForMs(), 100);
  });

  it('returns from a silence as soon as it is heard, but not from a drain or from failing', () => {
    const after = (enter) => {
      health = new Health({ onHealthChange() {} }, clock);
      enter();
      health.observe('heard', '');
      return health.state;
    };
    const states = ['doubted', 'unreachable', 'draining'].map((status) =>
      after(() => health.observe(status, '')),
    );
    assert.deepEqual(states, ['active', 'active', 'draining']);
    assert.equal(
      after(() => health.eject('')),
      'failing',
    );
  });

  it('stays out longer each time that it fails, until a call is answered', async () => {
    answer = 'serving';
    const timeOut = async () => {
      const from = clock.now;
      health.eject('');
      await clock.advance(60_000);
      return probes.at(-1) - from;
    };
    assert.deepEqual([await timeOut(), await timeOut(), await timeOut()], [2000, 4000, 8000]);
    health.served();
    assert.equal(await timeOut(), 2000);
  });

  it('is never probed once it has gone', () => {
    health.observe('unreachable', '');
    health.retire();
    health.observe('draining', '');
    assert.deepEqual([health.state, clock.timers.size], ['gone', 0]);
  });
});
