import assert from 'node:assert/strict';
import { instancesOf, withOptions } from 'thriftkeeper/client';
import { acquireRegistry, paths } from '../../packages/store/dist/internal.js';
import { defer, recordingLogger, startFaultProxy, until } from '../kit/index.js';
import { failureOf, heldHandler, labPair, serveLab } from '../kit/lab.js';

describe('one of our instances that vanishes from the list without a drain', () => {
  /** Its server cannot write its node again, like one that has lost ZooKeeper. */
  async function vanished(handlers) {
    const proxy = await startFaultProxy(0);
    const logger = recordingLogger();
    const { registry, server, client } = await labPair(
      { advertise: proxy.address, handlers },
      { logger },
    );
    proxy.targetPort = server.port;
    const lease = await acquireRegistry(registry, { logger });
    defer(() => lease.release());
    const { store } = lease;
    const folder = paths.providers('default', 'Lab');
    store.create = () => Promise.reject(new Error('Not now.'));
    const [name] = await store.children(folder);
    await store.delete(`${folder}/${name}`);
    // Its first ping.
    await until(() => proxy.bytes.replies > 0 && proxy.connections === 0);
    return { client, proxy, logger };
  }

  it('stays while it answers, and gives way when another process answers in its place', async () => {
    const { client, proxy } = await vanished();
    assert.equal(instancesOf(client)[0].healthy, true);
    proxy.targetPort = (await serveLab()).port;
    await until(() => instancesOf(client).length === 0);
    await assert.rejects(client.whoami(), { code: 'NO_INSTANCES' });
  });

  it('stays, with no warning, when one slow call times out', async () => {
    const { client, logger } = await vanished({ echo: heldHandler() });
    await client.whoami();
    const error = await failureOf(withOptions(client, { timeoutMs: 30 }).echo('slow'));
    assert.equal(error.code, 'DEADLINE_EXCEEDED');
    assert.equal(await client.whoami(), 'lab');
    assert.deepEqual(
      logger.entries.filter(({ level }) => level !== 'debug'),
      [],
    );
  });
});
