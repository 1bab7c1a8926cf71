import assert from 'node:assert/strict';
import { LoginThrottle } from '../dist/access/login-throttle.js';
import { LOGIN_MS, Logins } from '../dist/access/logins.js';

describe('the throttle of logins', () => {
  let now, throttle;
  beforeEach(() => {
    now = 0;
    throttle = new LoginThrottle(() => now);
  });
  const allowedOf100 = (who) =>
    Array.from({ length: 100 }, (_, i) => throttle.attempt(...who(i))).filter((it) => it.forgive)
      .length;

  it('allows five tries for a name at an address in five minutes', () => {
    assert.equal(
      allowedOf100(() => ['a', 'here']),
      5,
    );
    assert.ok(throttle.attempt('a', 'there').forgive);
    now = 299_000;
    assert.deepEqual(throttle.attempt('a', 'here'), { waitMs: 1000 });
    now = 300_000;
    assert.equal(
      allowedOf100(() => ['a', 'here']),
      5,
    );
  });

  it('limits an address that tries many names, and a name that many addresses try', () => {
    assert.equal(
      allowedOf100((i) => [`name${i}`, 'here']),
      30,
    );
    assert.equal(
      allowedOf100((i) => ['a', `address${i}`]),
      50,
    );
  });

  it('does not count a right password', () => {
    for (let i = 0; i < 100; i++) throttle.attempt('a', 'here').forgive();
    assert.equal(
      allowedOf100(() => ['a', 'here']),
      5,
    );
  });
});

describe('logins', () => {
  it('end after twelve hours, and past twenty for one user', () => {
    let now = 0;
    const logins = new Logins(() => now);
    const users = ['a', 'b'].map((name) => ({ name, role: 'viewer', passwordSetAt: 1 }));
    logins.setUsers(users);
    const tokens = [users[1], ...Array(21).fill(users[0])].map((user) => logins.begin(user));
    const ended = () => tokens.filter((token) => !logins.userOf(token));
    assert.deepEqual(ended(), [tokens[1]]);
    now = LOGIN_MS;
    assert.deepEqual(ended(), tokens);
  });
});
