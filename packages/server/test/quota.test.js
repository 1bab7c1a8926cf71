import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { WindowQuota } from '../dist/admission/quota.js';
import { LeasedQuota } from '../dist/workers/leased-quota.js';

const count = (answers) => answers.filter(Boolean).length;

describe('a quota', () => {
  const taken = (quota, now) => count(Array.from({ length: 20 }, () => quota.take(now)));

  it('admits its calls in each window, which opens with a first call', () => {
    const quota = new WindowQuota({ calls: 5, windowMs: 1000 });
    const times = [700, 1000, 1699, 1700, 2699, 9000];
    assert.deepEqual(
      times.map((now) => taken(quota, now)),
      [5, 0, 0, 5, 0, 5],
    );
  });

  it('does not carry unused calls over', () => {
    const quota = new WindowQuota({ calls: 5, windowMs: 1000 });
    quota.take(0);
    assert.equal(taken(quota, 1000), 5);
  });

  it('grants a worker what it wants and a little more, for the rest of the window', () => {
    const quota = new WindowQuota({ calls: 4000, windowMs: 1000 });
    assert.deepEqual(quota.grant(3, 4, 100), { calls: 13, validForMs: 1000 });
    assert.deepEqual(quota.grant(5000, 4, 400), { calls: 3987, validForMs: 700 });
    assert.deepEqual(quota.grant(1, 4, 500), { calls: 0, validForMs: 600 });
  });
});

describe('a leased quota', () => {
  let now, requests;
  beforeEach(() => ([now, requests] = [0, []]));

  const leasing = (grant) =>
    new LeasedQuota(
      async (wanted) => (requests.push(wanted), grant(wanted)),
      () => now,
    );
  const admit = (quota) => quota.take(now) ?? new Promise((answer) => quota.ask(answer));
  const admitAll = (quota, calls) => Promise.all(Array.from({ length: calls }, () => admit(quota)));

  function workersOf(calls, workers) {
    const parent = new WindowQuota({ calls, windowMs: 1000 });
    const worker = () => leasing((wanted) => parent.grant(wanted, workers, now));
    return Array.from({ length: workers }, worker);
  }

  it('asks once for the calls of one read, and admits the earliest', async () => {
    assert.deepEqual(await admitAll(workersOf(2, 1)[0], 3), [true, true, false]);
    assert.deepEqual(requests, [3]);
  });

  it('refuses by itself once the quota is spent, until the next window', async () => {
    const [quota] = workersOf(2, 1);
    await admitAll(quota, 3);
    now = 999;
    assert.equal(quota.take(now), false);
    now = 1000;
    assert.equal(await admit(quota), true);
  });

  it('uses calls that were granted in advance, but not after their window', async () => {
    const [quota] = workersOf(1000, 1);
    await admit(quota);
    assert.deepEqual([quota.take(999), quota.take(1000)], [true, undefined]);
  });

  for (const [spread, workerOf] of Object.entries({
    'come evenly': (call) => call % 4,
    'nearly all come to one': (call) => (call < 4 ? call : 0),
  })) {
    it(`admits 99 to 100% of the quota among four workers when calls ${spread}`, async () => {
      const workers = workersOf(2000, 4);
      for (now of [0, 1000]) {
        const answers = [];
        for (let call = 0; call < 3000; call++) answers.push(await admit(workers[workerOf(call)]));
        assert.ok(count(answers) >= 1980 && count(answers) <= 2000, `${count(answers)} admitted`);
      }
    });
  }

  it('asks again for calls that came during a round trip, and counts a lease from its request', async () => {
    const replies = [];
    const quota = leasing(() => new Promise((reply) => replies.push(reply)));
    const first = admit(quota);
    await nextTurn();
    const later = admitAll(quota, 2);
    replies[0]({ calls: 1, validForMs: 100 });
    await nextTurn();
    now = 50;
    replies[1]({ calls: 9, validForMs: 100 });
    assert.deepEqual([await first, await later, requests], [true, [true, true], [1, 2]]);
    assert.deepEqual([quota.take(99), quota.take(100)], [true, undefined]);
  });

  it('admits when the parent has no quota any more', async () => {
    assert.deepEqual(
      await admitAll(
        leasing(() => undefined),
        2,
      ),
      [true, true],
    );
  });

  it('refuses when the parent cannot be asked, and asks again for the next call', async () => {
    const quota = leasing(() => Promise.reject(new Error('The channel is closed.')));
    assert.deepEqual([await admit(quota), await admit(quota), requests], [false, false, [1, 1]]);
  });
});
