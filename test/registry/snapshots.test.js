import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { openAddressBook } from 'thriftkeeper/registry';
import { acquireRegistry } from '../../packages/store/dist/internal.js';
import { defer, sharedZooKeeper, tempDir, until } from '../kit/index.js';
import { labClient, serveLab } from '../kit/lab.js';
import { connect, connectThroughProxy, memoryAddress, register, watch } from './fixtures.js';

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

  it("let go of another stack's instance that left during an outage which the session survived", async () => {
    const address = memoryAddress();
    const client = await connect(address, { snapshotDir: tempDir(), sessionTimeoutMs: 100 });
    const { store: java } = await connect(address);
    const layout = { kind: 'address', path: '/calc' };
    await java.create('/calc/n1', Buffer.from('h:1'), { ephemeral: true });
    (await watch(client, layout)).close();
    client.store.disconnect();
    const watcher = await watch(client, layout);
    assert.deepEqual(watcher.ports(), [1]);
    await java.delete('/calc/n1');
    client.store.reconnect();
    await watcher.untilPorts();
  });

  it('are whole at every moment, also with two writers', async () => {
    const [address, snapshotDir] = [memoryAddress(), tempDir()];
    const server = await connect(address);
    for (let i = 0; i < 2; i++) await watch(await connect(address, { snapshotDir }));
    const file = join(snapshotDir, readdirSync(snapshotDir).join());
    const saved = () => JSON.parse(readFileSync(file, 'utf8')).instances.length;
    const metadata = { padding: 'x'.repeat(200_000) };
    for (let port = 1; port <= 10; port++) {
      await register(server, port, { metadata });
      while (saved() < port) await nextTurn();
    }
    await until(() => readdirSync(snapshotDir).length === 1);
  });

  it('let a client and an address book start and make calls while ZooKeeper is down', async () => {
    const zooKeeper = await sharedZooKeeper();
    const [link, snapshotDir] = [await zooKeeper.link(), tempDir()];
    const announce = [{ kind: 'address', path: '/server/lab' }];
    const server = await serveLab({ registry: zooKeeper.address, service: { announce } });
    const startAndCall = async () => {
      const { registry, logger } = await connect(link.address, { snapshotDir });
      const client = await labClient({ registry });
      const book = await openAddressBook({ registry, logger, path: '/server' });
      defer(() => book.close());
      return [await client.whoami(), await book.getServiceAddress('lab'), registry.state];
    };
    await startAndCall();
    link.refuse();
    assert.deepEqual(await startAndCall(), ['lab', server.address, 'disconnected']);
  });
});
