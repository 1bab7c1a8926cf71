import assert from 'node:assert/strict';
import { closeClient, getBalancedClient, withOptions } from 'thriftkeeper/client';
import { Introspection } from '../../packages/interface/dist/internal.js';
import { defer, recordingLogger, sharedZooKeeper, until } from '../kit/index.js';
import { heldHandler, labPair } from '../kit/lab.js';

const PROVIDERS = '/thriftkeeper/groups/default/services/Lab/providers';

describe('a server whose 1,024 slots are held by handlers that never settle', function () {
  this.timeout(60_000);

  it('names the method, leaves service, and returns when they settle', async () => {
    const zooKeeper = await sharedZooKeeper();
    const { address: registry } = zooKeeper;
    const reader = await zooKeeper.client();
    const echo = heldHandler();
    const { server, client } = await labPair({ registry, handlers: { echo } }, { registry });
    const introspection = await getBalancedClient(Introspection, {
      addresses: [server.address],
      multiplexed: true,
      logger: recordingLogger(),
    });
    defer(() => closeClient(introspection));
    const state = async () =>
      `${await introspection.health()} ${(await reader.children(PROVIDERS)).length}`;

    const callers = new AbortController();
    const patient = withOptions(client, { signal: callers.signal, timeoutMs: 30_000 });
    for (let call = 0; call < 1024; call++) patient.echo('x').catch(() => {});
    await until(() => echo.calls.length === 1024);
    callers.abort();
    assert.equal(await state(), 'SERVING 1');
    await until(async () => (await state()) === 'NOT_SERVING 0');
    assert.match(server.logger.messages('error')[0], /Leaving service.*1024 of Lab\.echo/);

    await server.setServing(true);
    assert.equal(await state(), 'NOT_SERVING 0');
    for (const { resolve } of echo.calls) resolve('late');
    await until(async () => (await state()) === 'SERVING 1');
    assert.equal(await until(() => client.whoami()), 'lab');
  });
});
