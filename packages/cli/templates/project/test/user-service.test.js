import assert from 'node:assert/strict';
import { test } from 'node:test';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { startServer } from 'thriftkeeper/server';
import { UserNotFound, UserService } from '../gen-nodejs/user.js';
import { userService } from '../user-service.js';

/** A real server and client, on a registry inside this process, so that no ZooKeeper is needed. */
async function connect(t) {
  const registry = 'memory:test';
  const server = await startServer({ registry, services: [userService] });
  t.after(() => server.close());
  const users = await getBalancedClient(UserService, { registry });
  t.after(() => closeClient(users));
  return users;
}

test('finds a user by id', async (t) => {
  const users = await connect(t);
  assert.deepEqual(await users.getUser(1), { id: 1, username: 'alice' });
});

test('throws UserNotFound for an unknown id', async (t) => {
  const users = await connect(t);
  await assert.rejects(users.getUser(99), UserNotFound);
});
