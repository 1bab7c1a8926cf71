import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { acquireRegistry, providerNode } from '#registry';
import { tempDir, until } from '../kit/index.js';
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
  it('costs one listing and one read for a join among 1,000, for all watchers together', async () => {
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
    assert.equal(counts.read, 1000);
    assert.ok(counts.list < 200, `${counts.list} listings for a burst of 999`);

    // The last listing of the burst can still be due.
    await client.store.watchChildren(PROVIDERS, () => {}).ready;
    reset();
    const before = new Set(watchers[0].lists.at(-1));
    const joined = await register(server, 5000);
    await untilCount(1001);
    assert.deepEqual(counts, { list: 1, read: 1, exists: 0 });
    assert.equal(watchers[0].lists.at(-1).filter((instance) => !before.has(instance)).length, 1);
    reset();
    await joined.close();
    await untilCount(1000);
    assert.deepEqual(counts, { list: 1, read: 0, exists: 0 });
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

describe('snapshots', () => {
  /** Leaves a snapshot of port 1 behind, and ZooKeeper unreachable with port 2 in it. */
  async function outage() {
    const snapshotDir = join(tempDir(), 'made', 'for us');
    const first = await connectThroughProxy({ snapshotDir });
    await until(() => first.store.state === 'connected');
    const server = await connect(first.zooKeeper.address);
    const old = await register(server, 1);
    (await watch(first)).close();
    await first.store.close();
    first.link.refuse();
    await old.close();
    await register(server, 2);
    const start = () => connect(first.link.address, { snapshotDir, connectTimeoutMs: 200 });
    return { link: first.link, start, file: join(snapshotDir, readdirSync(snapshotDir).join()) };
  }

  it('start a client in an outage, but not a server, and give way to ZooKeeper', async () => {
    const { link, start, file } = await outage();
    const client = await start();
    assert.ok(client.logger.find(/unreachable.*snapshots/));
    const watcher = await watch(client);
    assert.deepEqual(watcher.ports(), [1]);
    await assert.rejects(acquireRegistry(client.registry, client), /Cannot reach ZooKeeper/);
    link.restore();
    await watcher.untilPorts(2);
    await until(() => JSON.parse(readFileSync(file, 'utf8')).instances[0].port === 2);
  });

  it('are ignored with a warning when damaged, and the start then fails clearly', async () => {
    const { start, file } = await outage();
    writeFileSync(file, readFileSync(file).subarray(0, 60));
    const client = await start();
    await assert.rejects(watch(client), /Cannot reach ZooKeeper.*has no usable snapshot/);
    assert.ok(client.logger.find(/Ignoring the damaged snapshot/));
  });

  it('cost only a warning where they cannot be written', async () => {
    const snapshotDir = join(tempDir({ file: '' }), 'file');
    const client = await connect(memoryAddress(), { snapshotDir });
    await register(client, 1);
    assert.deepEqual((await watch(client)).ports(), [1]);
    assert.ok(client.logger.find(/Cannot write the snapshot/));
  });
});
