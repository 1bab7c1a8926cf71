import assert from 'node:assert/strict';
import { Liveness } from '../dist/transports/tcp/liveness.js';

describe('liveness', () => {
  let pings, liveness;
  beforeEach(() => {
    pings = 0;
    liveness = new Liveness(() => pings++);
  });

  const ticks = (count, owesReply) => Array.from({ length: count }, () => liveness.tick(owesReply));

  it('leaves a peer alone that owes no reply', () => {
    ticks(100, false);
    assert.deepEqual([liveness.state, pings], ['heard', 0]);
  });

  it('pings once after two quiet ticks, and reports silence once, at the sixth', () => {
    assert.deepEqual([ticks(1, true), pings], [[false], 0]);
    assert.deepEqual([ticks(1, true), pings], [[false], 1]);
    assert.deepEqual(ticks(6, true), [false, false, false, true, false, false]);
    assert.deepEqual([liveness.state, pings], ['silent', 1]);
  });

  it('never takes a slow handler for silence while pings are answered', () => {
    for (let round = 1; round <= 20; round++) {
      assert.ok(!ticks(5, true).includes(true));
      assert.equal(liveness.heard(round), false);
    }
    assert.deepEqual([pings, liveness.heardAt], [20, 20]);
  });

  it('still waits for a pong after the call was given up', () => {
    ticks(2, true);
    assert.deepEqual(ticks(4, false), [false, false, false, true]);
  });

  it('suspects a peer at once on request, until any byte comes', () => {
    assert.deepEqual([liveness.suspect(), liveness.suspect(), pings], [true, false, 1]);
    assert.deepEqual([liveness.heard(1), liveness.heard(2)], [true, false]);
    assert.equal(liveness.state, 'heard');
  });
});
