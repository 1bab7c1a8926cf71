// The data that every peer serves, and the calls that the benchmark makes and checks.
import assert from 'node:assert/strict';

const USERS = 1024;

/** The users of idl/bench.thrift. `i64` makes the peer's own form of a 64-bit integer. */
export function makeUsers(i64) {
  return Array.from({ length: USERS }, (_, id) => ({
    id,
    username: `user-${id}`,
    email: `user-${id}@example.com`,
    createdAt: i64(1_700_000_000_000 + id),
    active: true,
    score: id * 1.5,
    tags: ['alpha', 'beta', 'gamma'],
  }));
}

export function handlersFor(users) {
  return {
    getUser: (id) => users[id],
    listUsers: (count) => users.slice(0, count),
    echo: (data) => data,
  };
}

const expected = makeUsers(Number);

function isUser(user, id) {
  const { email, score } = expected[id];
  return user.id === id && user.email === email && user.score === score && user.tags[2] === 'gamma';
}

function echo(bytes) {
  const data = Buffer.alloc(bytes, 'thrift');
  return {
    bytes,
    call: (client) => client.echo(data),
    check: (reply) => reply.length === bytes && reply[bytes - 1] === data[bytes - 1],
    checkFully: (reply) => assert.ok(data.equals(reply)),
  };
}

const assertUser = (user, id) =>
  assert.deepEqual({ ...user, createdAt: Number(user.createdAt) }, expected[id]);

/** `check` runs on every reply, and `checkFully` before each round. `bytes` is for raw sockets. */
export const WORK = {
  getUser: {
    bytes: 128,
    call: (client, n) => client.getUser(n % USERS),
    check: (user, n) => isUser(user, n % USERS),
    checkFully: assertUser,
  },
  listUsers: {
    bytes: 11_000,
    call: (client) => client.listUsers(100),
    check: (users, n) => users.length === 100 && isUser(users[n % 100], n % 100),
    checkFully: (users) => users.forEach(assertUser),
  },
  echo1K: echo(1024),
  echo1M: echo(1024 * 1024),
};
