import assert from 'node:assert/strict';
import { TICK_MS } from '../../packages/cli/dist/local-zookeeper/index.js';
import { checkJournal, SESSION_TIMEOUT_MS, startFleet } from './fleet.js';

describe('five candidate processes on an ensemble', function () {
  this.timeout(90_000);
  let fleet;
  before(async () => (fleet = await startFleet()));

  for (const [fault, when, limitMs] of [
    [
      'kill -9',
      'within the session timeout, a tick and a second',
      SESSION_TIMEOUT_MS + TICK_MS + 1000,
    ],
    ['close()', 'without waiting for a session', SESSION_TIMEOUT_MS / 4],
  ]) {
    it(`have a new master ${when} after ${fault}`, async () => {
      // A busy machine can delay one handover. A fault of ours would delay all three.
      const times = [];
      do times.push(await fleet.strike(fault));
      while (times.at(-1) >= limitMs && times.length < 3);
      assert.ok(times.at(-1) < limitMs, `It took ${times.join(', ')} ms`);
      fleet.check();
    });
  }

  for (const fault of ['SIGSTOP', 'silent link', 'ZooKeeper leader killed']) {
    it(`never overlap as master, or start a tick twice, after: ${fault}`, async () => {
      await fleet.strike(fault);
      const { terms, ticks } = fleet.check();
      assert.ok(terms > 0 && ticks > 0);
    });
  }
});

describe("the check of the candidates' journal", () => {
  it('fails on overlapping terms, a token that falls or is shared, and a repeated tick', () => {
    const claims = (...list) => list.map(([id, token], at) => ({ id, token, at }));
    assert.throws(() => checkJournal(claims(['a', 1], ['b', 2], ['a', 1])), /overlap/);
    assert.throws(() => checkJournal(claims(['a', 2], ['b', 1])), /token fell/);
    assert.throws(() => checkJournal(claims(['a', 1], ['b', 1])), /one token/);
    assert.throws(() => checkJournal([{ tick: 1000 }, { tick: 1000 }]), /twice/);
  });
});
