import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Scheduler } from '../dist/admission/scheduler.js';

describe('a scheduler', () => {
  let now, events, scheduler;
  const create = (maxConcurrency, maxQueue) => {
    [now, events] = [0, []];
    scheduler = new Scheduler(maxConcurrency, maxQueue, () => now);
  };

  function submit(name, { blocksMs, ...more } = {}) {
    const call = {
      receivedAt: now,
      deadline: Infinity,
      run() {
        events.push(name);
        if (blocksMs === undefined) return;
        now += blocksMs;
        scheduler.release();
      },
      fail: ({ code, executed }) => events.push(`${name}: ${code}, executed ${executed}`),
      ...more,
    };
    scheduler.submit(call);
    return call;
  }

  async function release() {
    scheduler.release();
    await nextTurn();
  }

  it('runs maxConcurrency calls at once, and is full when maxQueue more wait', async () => {
    create(2, 2);
    const fullAfter = [...'abcd'].map((name) => (submit(name), scheduler.full));
    await nextTurn();
    assert.deepEqual([events.join(''), fullAfter], ['ab', [false, false, false, true]]);
    await release();
    assert.deepEqual([events.join(''), scheduler.full], ['abc', false]);
  });

  it('lets no new call pass those that wait', async () => {
    create(1, 5);
    for (const name of 'ab') submit(name);
    scheduler.release();
    submit('c');
    await nextTurn();
    await release();
    assert.equal(events.join(''), 'abc');
  });

  it('runs no call that expired or was withdrawn while it waited', async () => {
    create(1, 5);
    const running = submit('a');
    submit('late', { deadline: 5 });
    const withdrawn = submit('withdrawn');
    submit('b', { deadline: 6 });
    assert.deepEqual([scheduler.withdraw(withdrawn), scheduler.withdraw(running)], [true, false]);
    now = 5;
    await release();
    const expired = (name) => `${name}: DEADLINE_EXCEEDED, executed no`;
    assert.deepEqual([events, scheduler.load], [['a', expired('late'), 'b'], 1]);
  });

  it("keeps a stalled call's place in line, and gives its slot to others meanwhile", async () => {
    create(1, 5);
    const connection = {};
    submit('a');
    const stalled = submit('c', { responder: connection, stalled: true });
    submit('b');
    submit('d', { responder: connection });
    await release();
    assert.deepEqual([events.join(''), scheduler.load, scheduler.unfinished], ['ab', 2, 3]);
    stalled.stalled = false;
    scheduler.resume(connection);
    await release();
    await release();
    assert.equal(events.join(''), 'abcd');
  });

  it('gives the thread back after 10 ms of handlers that block it', async () => {
    create(100, 100);
    for (const name of 'abcdefg') submit(name, { blocksMs: 4, receivedAt: 0 });
    const turns = [events.splice(0).join('')];
    for (let turn = 0; turn < 2; turn++)
      turns.push(await nextTurn().then(() => events.splice(0).join('')));
    assert.deepEqual(turns, ['abc', 'def', 'g']);
  });

  it('counts calls that wait for a quota, and is idle only when no call is left', async () => {
    create(1, 2);
    for (const name of 'ab') submit(name);
    scheduler.held++;
    assert.equal(scheduler.full, true);
    const idle = scheduler.idle();
    const state = () => Promise.race([idle, 'busy']);
    for (let running = 2; running > 0; running--) {
      await release();
      assert.equal(await state(), 'busy');
    }
    scheduler.unhold();
    await nextTurn();
    assert.equal(await state(), undefined);
  });
});
