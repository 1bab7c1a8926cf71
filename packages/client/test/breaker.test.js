import assert from 'node:assert/strict';
import { Breaker } from '../dist/call/breaker.js';

describe('a breaker', () => {
  let breaker;
  beforeEach(() => (breaker = new Breaker()));
  const listOf = (addresses) => [...addresses].map((address) => ({ address }));
  const fail = (addresses, choices = 'abc') =>
    [...addresses]
      .map((address) => breaker.failed('INTERNAL', address, listOf(choices), 0))
      .indexOf(true);

  it('opens at the fifth failure in a row, once every instance has failed', () => {
    assert.equal(fail('abcabc'), 4);
    assert.match(breaker.reason, /5 calls in a row failed.*INTERNAL/);
    breaker = new Breaker();
    assert.equal(fail('ababababc'), 8);
  });

  it('takes eight instances for all of a large fleet', () => {
    assert.equal(fail('abcdefghij', 'abcdefghijklm'), 7);
  });

  it('starts afresh with each answer', () => {
    fail('abca');
    assert.equal(breaker.answered(), false);
    assert.equal(fail('aaaaaa'), -1);
    assert.equal(breaker.admits(0), true);
  });

  it('admits one trial a second, and closes when one is answered', () => {
    fail('abcab');
    const admitted = [0, 999, 1000, 1001, 1999, 2000].filter((now) => breaker.admits(now));
    assert.deepEqual(admitted, [1000, 2000]);
    assert.deepEqual([breaker.answered(), breaker.admits(2001)], [true, true]);
  });
});
