import assert from 'node:assert/strict';
import { withOptions } from 'thriftkeeper/client';
import { Fleet } from '../../packages/client/dist/fleet/fleet.js';
import { stackOf } from '../../packages/client/dist/client.js';
import { defer, recordingLogger, startFaultProxy, until } from '../kit/index.js';
import { failureOf, heldHandler, labPair, serveLab } from '../kit/lab.js';

describe('one of our instances that vanishes from the list without a drain', () => {
  async function vanished(lingerMs, change = {}) {
    const proxy = await startFaultProxy(0);
    const { server, client } = await labPair({ advertise: proxy.address });
    proxy.targetPort = server.port;
    const { settings, router } = stackOf(client);
    const fleet = new Fleet(settings, { onChange() {}, hasAlternative: () => false }, lingerMs);
    defer(() => fleet.close());
    fleet.update([{ ...router.fleet.endpoints[0].instance, ...change }]);
    fleet.update([]);
    return { fleet, proxy, server };
  }

  it('stays while it answers, and goes when another process answers in its place', async () => {
    const { fleet, proxy } = await vanished();
    await until(() => proxy.bytes.replies > 0 && proxy.connections === 0);
    assert.deepEqual(
      fleet.endpoints.map(({ state }) => state),
      ['active'],
    );
    proxy.targetPort = (await serveLab()).port;
    await until(() => fleet.endpoints.length === 0);
  });

  it('stays, with no warning, when one slow call times out', async () => {
    const logger = recordingLogger();
    const { client } = await labPair({ handlers: { echo: heldHandler() } }, { logger });
    const { fleet } = stackOf(client).router;
    await client.whoami();
    fleet.update([]);
    // Its reply comes behind the first pong, so nothing is heard during the next call.
    await client.whoami();
    const error = await failureOf(withOptions(client, { timeoutMs: 30 }).echo('slow'));
    assert.equal(error.code, 'DEADLINE_EXCEEDED');
    assert.equal(await client.whoami(), 'lab');
    assert.deepEqual(
      logger.entries.filter(({ level }) => level !== 'debug'),
      [],
    );
  });

  it('goes when its time is up', async () => {
    const { fleet } = await vanished(50);
    assert.equal(fleet.endpoints.length, 1);
    await until(() => fleet.endpoints.length === 0);
  });

  it("is unlike another stack's, which goes at once", async () => {
    const { fleet } = await vanished(undefined, { protocol: undefined });
    assert.equal(fleet.endpoints.length, 0);
  });
});
