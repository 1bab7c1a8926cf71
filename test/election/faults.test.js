import assert from 'node:assert/strict';
import { TICK_MS } from '../../packages/cli/dist/local-zookeeper/index.js';
import { checkJournal, SESSION_TIMEOUT_MS, startFleet } from './fleet.js';

describe('five candidate processes on an ensemble', function () {
  this.timeout(90_000);
  let fleet;
  before(async () => (fleet = await startFleet()));

  it('have a new master within the session timeout, a tick and a second of a crash', async () => {
    const ms = await fleet.strike('kill -9');
    assert.ok(ms < SESSION_TIMEOUT_MS + TICK_MS + 1000, `It took ${ms} ms`);
    fleet.check();
  });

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
