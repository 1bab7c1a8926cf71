import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { Call } from '../dist/call/call.js';
import { Deadlines } from '../dist/call/deadlines.js';

describe('deadlines', () => {
  let now, timers, scans, deadlines, ended;

  beforeEach(() => {
    [now, timers, scans, deadlines, ended] = [0, new Set(), 0, new Deadlines(), []];
    mock.method(performance, 'now', () => now);
    mock.method(globalThis, 'setTimeout', (fire, ms) => {
      const timer = { fire, at: now + ms };
      timers.add(timer);
      return timer;
    });
    mock.method(globalThis, 'clearTimeout', (timer) => timers.delete(timer));
  });
  afterEach(() => mock.restoreAll());

  function advanceTo(end) {
    while (now < end) {
      now++;
      for (const timer of [...timers]) {
        if (timer.at > now) continue;
        timers.delete(timer);
        scans++;
        timer.fire();
      }
    }
  }

  function start(timeoutMs, attempt = { withdraw() {} }) {
    const fail = (call, failure) => {
      call.ended = true;
      deadlines.remove(call);
      ended.push({ timeoutMs, at: now, ...failure });
    };
    const call = Object.assign(new Call({ fail }, {}, 1, now, timeoutMs), { attempt });
    deadlines.add(call);
    return call;
  }

  const times = () => ended.map(({ at }) => at);

  it('end each call at its own time, with one timer', () => {
    for (const timeoutMs of [300, 100, 200]) start(timeoutMs);
    assert.equal(timers.size, 1);
    advanceTo(1000);
    assert.deepEqual([times(), scans, timers.size], [[100, 200, 300], 3, 0]);
  });

  it('say whether the call may have run', () => {
    start(10).attempt.written = true;
    start(20);
    advanceTo(20);
    assert.deepEqual(
      ended.map(({ code, executed, message }) => [code, executed, message]),
      [
        ['DEADLINE_EXCEEDED', 'maybe', 'No reply came within 10 ms.'],
        ['DEADLINE_EXCEEDED', 'no', 'No connection to an instance was ready within 20 ms.'],
      ],
    );
  });

  it('spare a call that has ended, wherever it stood in the list', () => {
    const calls = [10, 20, 30, 40, 50].map((timeoutMs) => start(timeoutMs));
    for (const index of [0, 2, 4, 2]) deadlines.remove(calls[index]);
    advanceTo(100);
    assert.deepEqual(times(), [20, 40]);
  });

  it('end close deadlines together, never early and under 4 ms late', () => {
    for (let timeoutMs = 1; timeoutMs <= 100; timeoutMs++) start(timeoutMs);
    advanceTo(200);
    assert.equal(
      ended.filter(({ at, timeoutMs }) => at >= timeoutMs && at < timeoutMs + 4).length,
      100,
    );
    assert.ok(scans <= 26, `${scans} scans`);
  });

  it('end a call once when giving up its neighbour has already failed it', () => {
    const other = start(10);
    start(10, { withdraw: () => other.abandon('UNAVAILABLE', 'Its connection closed.') });
    advanceTo(10);
    assert.deepEqual(
      ended.map(({ code }) => code),
      ['UNAVAILABLE', 'DEADLINE_EXCEEDED'],
    );
  });

  it('fail what is left on close, and leave no timer', () => {
    for (const timeoutMs of [10, 20]) start(timeoutMs);
    deadlines.close();
    assert.deepEqual([ended.map(({ code }) => code), timers.size], [['CLOSED', 'CLOSED'], 0]);
  });

  it('tell when the last call has ended', async () => {
    await deadlines.emptied();
    for (const timeoutMs of [10, 20]) start(timeoutMs);
    const emptied = deadlines.emptied();
    const state = () => Promise.race([emptied, 'waiting']);
    advanceTo(10);
    assert.equal(await state(), 'waiting');
    advanceTo(20);
    assert.equal(await state(), undefined);
  });
});
