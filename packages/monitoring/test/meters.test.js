import assert from 'node:assert/strict';
import { Meters } from '../dist/meters.js';

describe('meters', () => {
  it('tell a bounded number of peers apart, failures first, and lose no call', () => {
    const meters = new Meters();
    const method = meters.ofMethod('S', 'm');
    for (let i = 0; i < 1000; i++) method.record(1, undefined, `ok:${i}`);
    method.record(1, 'INTERNAL', 'bad:1');
    const stats = meters.take();
    assert.equal(stats.length, 258);
    assert.equal(stats.find(({ peer }) => peer === undefined).calls, 1000 - 256);
    assert.deepEqual(stats.find(({ peer }) => peer === 'bad:1').errors, { INTERNAL: 1 });

    assert.deepEqual(meters.take(), []);
    method.ofPeer('new:1', 'usual').hedged();
    assert.deepEqual(
      meters.take().map(({ peer, calls, hedges }) => [peer, calls, hedges]),
      [['new:1', 0, 1]],
    );
  });
});
