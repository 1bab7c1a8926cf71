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

const CUSTOMERS = ['张伟', 'José Ñúñez', '王秀英', 'Zoë Müller-Lefèvre'];
const ADDRESSES = ['北京市朝阳区建国路88号现代城', "12 rue de l'Église, Besançon"];

/** The orders of peers/orders.thrift. `map` makes the peer's own form of a map from its entries. */
export function makeOrders(i64, map) {
  return Array.from({ length: 100 }, (_, n) => ({
    id: i64(9_000_000_000_000 + n),
    customer: CUSTOMERS[n % CUSTOMERS.length],
    address: ADDRESSES[n % ADDRESSES.length],
    labels: map(Object.entries({ channel: 'mobile', note: '请尽快发货', coupon: `été-${n}` })),
    itemIds: Array.from({ length: 8 }, (_, item) => i64(5_000_000_000 + 8 * n + item)),
    total: n * 2.5,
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

const expectedOrders = makeOrders(Number, Object.fromEntries);

const plainOrder = ({ id, labels, itemIds, ...rest }) => ({
  ...rest,
  id: Number(id),
  labels: labels instanceof Map ? Object.fromEntries(labels) : { ...labels },
  itemIds: itemIds.map(Number),
});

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
  listOrders: {
    call: (client) => client.listOrders(100),
    check: (orders, n) =>
      orders.length === 100 && orders[n % 100].address === expectedOrders[n % 100].address,
    checkFully: (orders) => assert.deepEqual(orders.map(plainOrder), expectedOrders),
  },
  echo1K: echo(1024),
  echo64K: echo(64 * 1024),
  echo1M: echo(1024 * 1024),
};
