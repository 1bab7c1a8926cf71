import assert from 'node:assert/strict';
import { test } from 'node:test';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { startServer } from 'thriftkeeper/server';
import { mockClient } from 'thriftkeeper/testing';
import { UserNotFound, UserService } from '../gen-nodejs/user.js';
import { userService } from '../user-service.js';

// A mock client runs handlers with no server. Give it stubs to test code that calls a service.
test('finds a user by id, or throws UserNotFound', async () => {
  const users = mockClient(UserService, userService.handlers);
  assert.deepEqual(await users.getUser(1), { id: 1, username: 'alice' });
  await assert.rejects(users.getUser(99), UserNotFound);
});

// A real server and client, on a registry inside this process, so that no ZooKeeper is needed.
test('serves a real client', async (t) => {
  const registry = 'memory:test';
  const server = await startServer({ registry, services: [userService] });
  t.after(() => server.close());
  const users = await getBalancedClient(UserService, { registry });
  t.after(() => closeClient(users));
  assert.deepEqual(await users.getUser(2), { id: 2, username: 'bob' });
});
