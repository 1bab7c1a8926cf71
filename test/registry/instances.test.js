import assert from 'node:assert/strict';
import { providerNode } from '../../packages/discovery/dist/internal.js';
import { until } from '../kit/index.js';
import {
  connect,
  connectThroughProxy,
  countReads,
  memoryAddress,
  PROVIDERS,
  record,
  register,
  watch,
} from './fixtures.js';

describe('watching instances', () => {
  it('costs one read and no listing for a join among 1,000, for all watchers together', async () => {
    const client = await connectThroughProxy();
    const server = await connect(client.zooKeeper.address);
    await register(server, 1);
    const { counts, reset } = countReads(client.link);
    const watchers = await Promise.all([watch(client), watch(client), watch(client)]);
    assert.deepEqual(counts, { list: 1, read: 1, exists: 0 });
    const untilCount = (count) =>
      until(() => watchers.every(({ lists }) => lists.at(-1).length === count));

    const burst = Array.from({ length: 999 }, (_, i) => providerNode(record(i + 2)));
    await Promise.all(
      burst.map(({ path, data }) =>
        server.store.create(path, Buffer.from(data), { ephemeral: true }),
      ),
    );
    await untilCount(1000);
    assert.deepEqual(counts, { list: 1, read: 1000, exists: 0 });

    reset();
    const before = new Set(watchers[0].lists.at(-1));
    const joined = await register(server, 5000);
    await untilCount(1001);
    assert.deepEqual(counts, { list: 0, read: 1, exists: 0 });
    assert.equal(watchers[0].lists.at(-1).filter((instance) => !before.has(instance)).length, 1);
    reset();
    await joined.close();
    await untilCount(1000);
    assert.deepEqual(counts, { list: 0, read: 0, exists: 0 });
  });

  it("leaves no watch behind for another stack's node that has gone", async () => {
    const client = await connectThroughProxy();
    await client.plain.create('/order/a', '127.0.0.1:1');
    const watcher = await watch(client, { kind: 'address', path: '/order' });
    const { counts } = countReads(client.link);
    await client.plain.delete('/order/a');
    await watcher.untilPorts();
    await client.store.children('/');
    assert.equal(counts.exists, 0);
  });

  it('ignores unknown fields, skips junk and newer formats, and lists an address once', async () => {
    const connection = await connect(memoryAddress());
    const put = (name, data) => connection.store.create(`${PROVIDERS}/${name}`, Buffer.from(data));
    await put('junk', '{');
    await put('newer', JSON.stringify({ ...record(3), format: 2 }));
    await register(connection, 1, { id: 'killed' });
    await register(connection, 1, { id: 'successor', colour: 'red' });
    const { lists } = await watch(connection);
    assert.deepEqual(
      lists[0].map(({ id }) => id),
      ['successor'],
    );
    assert.match(connection.logger.messages('warn').join(), /junk: it is not JSON.*newer release/);
  });

  it("holds other stacks' instances only for a grace after its own session was lost", async () => {
    const address = memoryAddress();
    const client = await connect(address, { sessionTimeoutMs: 300 });
    const { store: java } = await connect(address);
    const put = (port) =>
      java.create(`/calc/n${port}`, Buffer.from(`h:${port}`), { ephemeral: true });
    await Promise.all([put(1), put(2), put(3)]);
    const watcher = await watch(client, { kind: 'address', path: '/calc' });
    await java.delete('/calc/n3');
    await watcher.untilPorts(1, 2);

    client.store.expire();
    java.expire();
    java.reconnect();
    await Promise.all([put(1), put(4)]);
    client.store.reconnect();
    await watcher.untilPorts(1, 4);
    assert.deepEqual(
      watcher.lists
        .at(-2)
        .map(({ port }) => port)
        .sort(),
      [1, 2, 4],
    );
  });
});
