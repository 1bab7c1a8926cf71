import assert from 'node:assert/strict';
import { Lease } from '../dist/candidacy/lease.js';

describe('a lease on a session of 3,000 ms', () => {
  let time, session, lease;
  const pass = (ms) => (time = { monotonic: time.monotonic + ms, wall: time.wall + ms });
  beforeEach(() => {
    time = { monotonic: 0, wall: 1e12 };
    session = { sessionTimeoutMs: 3000 };
    lease = new Lease(session, [() => time.monotonic, () => time.wall]);
  });

  it('does not hold until a heartbeat is confirmed', () => {
    lease.beginHeartbeat();
    assert.equal(lease.remainingMs, 0);
  });

  it('lasts two thirds of the session from when the heartbeat was sent', () => {
    const confirm = lease.beginHeartbeat();
    pass(500);
    confirm();
    assert.equal(lease.remainingMs, 1500);
    pass(1500);
    assert.equal(lease.remainingMs, 0);
  });

  it('is renewed by each heartbeat', () => {
    for (let beat = 0; beat < 10; beat++) {
      lease.beginHeartbeat()();
      pass(600);
      assert.equal(lease.remainingMs, 1400);
    }
  });

  it('ends within a session of the heartbeat before a late one', () => {
    lease.beginHeartbeat()();
    pass(1900);
    lease.beginHeartbeat()();
    assert.equal(lease.remainingMs, 950);
  });

  it('is not revived by a confirmation that comes after it ran out', () => {
    lease.beginHeartbeat()();
    pass(1900);
    const confirm = lease.beginHeartbeat();
    pass(100);
    confirm();
    assert.equal(lease.remainingMs, 0);
  });

  it('shrinks at once with the timeout that the session is granted, and grows with a heartbeat', () => {
    lease.beginHeartbeat()();
    pass(300);
    session.sessionTimeoutMs = 1200;
    assert.equal(lease.remainingMs, 500);
    session.sessionTimeoutMs = 3000;
    assert.equal(lease.remainingMs, 500);
    lease.beginHeartbeat()();
    assert.equal(lease.remainingMs, 2000);
  });

  it('is not stretched by a wall clock that is set back', () => {
    lease.beginHeartbeat()();
    pass(2000);
    time.wall -= 3_600_000;
    assert.equal(lease.remainingMs, 0);
  });

  it('runs out while the machine sleeps and its monotonic clock stands still', () => {
    lease.beginHeartbeat()();
    time.wall += 2000;
    assert.equal(lease.remainingMs, 0);
  });
});
