import assert from 'node:assert/strict';
import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { connectRegistry } from 'thriftkeeper/registry';
import { defer, recordingLogger, sharedZooKeeper, tempDir, until } from '../kit/index.js';
import { failureOf } from '../kit/lab.js';
import { tamperWith } from '../kit/zookeeper-tamper.js';
import { connect, connectThroughProxy } from './fixtures.js';

const EMPTY = Buffer.alloc(0);
const CREATE = 1;

async function listen(host, port, onSocket) {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket.on('error', () => {}));
    onSocket(socket);
  });
  await once(server.listen(port, host), 'listening');
  defer(() => (sockets.forEach((socket) => socket.destroy()), server.close()));
  return { sockets, address: `${host}:${server.address().port}` };
}

function resolveTo(name, addresses) {
  const { lookup } = dns;
  defer(() => (dns.lookup = lookup));
  const found = addresses.map((address) => ({ address, family: 4 }));
  dns.lookup = (host, ...rest) =>
    host === name ? rest.at(-1)(null, found) : lookup(host, ...rest);
}

describe('the link to ZooKeeper', () => {
  it('ends its greeting with the readOnly byte, and numbers requests from 1', async () => {
    const xids = [];
    const relay = await tamperWith(await sharedZooKeeper(), ({ packet }) => {
      xids.push(packet.readInt32BE(4));
    });
    await connect(relay.address);
    const [greeting] = relay.greetings;
    assert.deepEqual([greeting.readInt32BE(), greeting.at(-1), xids[0]], [45, 0, 1]);
  });

  it('fails only the request that gets a code it does not know', async () => {
    const relay = await tamperWith(await sharedZooKeeper(), ({ packet }) =>
      packet.includes('/odd') ? { code: -199 } : undefined,
    );
    const { store } = await connect(relay.address);
    const [odd, fine] = [store.create('/odd', EMPTY), store.create('/fine', EMPTY)];
    await assert.rejects(odd, { code: 'REFUSED', message: /\/odd with error -199/ });
    assert.deepEqual([await fine, relay.greetings.length], ['/fine', 1]);
  });

  it('sends a throttled request again after growing pauses, and makes one node', async () => {
    const times = [];
    const relay = await tamperWith(await sharedZooKeeper(), ({ opcode }) =>
      opcode === CREATE && times.push(performance.now()) <= 4 ? { code: -127 } : undefined,
    );
    const { store } = await connect(relay.address);
    await store.create('/n', EMPTY, { sequential: true });
    assert.deepEqual([await store.children('/'), times.length], [['n0000000000'], 5]);
    // Four pauses that double from 20 ms, each cut by at most half.
    assert.ok(times[4] - times[0] > 140);
  });

  it('gives up on a request that is throttled for a whole session timeout', async () => {
    const relay = await tamperWith(await sharedZooKeeper(), ({ opcode }) =>
      opcode === CREATE ? { code: -127 } : undefined,
    );
    const { store } = await connect(relay.address, { sessionTimeoutMs: 1500 });
    await assert.rejects(store.create('/n', EMPTY), {
      code: 'DISCONNECTED',
      message: /throttling/,
    });
  });

  it('tries each address of a name, in a random order, past hang-ups and silence', async function () {
    if (process.platform !== 'linux') this.skip(); // Elsewhere, loopback is only 127.0.0.1.
    const { port, chroot } = await sharedZooKeeper();
    const hangsUp = await listen('127.0.0.2', port, (socket) => socket.destroy());
    const silent = await listen('127.0.0.3', port, () => {});
    resolveTo('zk.test', ['127.0.0.2', '127.0.0.3', '127.0.0.1']);
    const options = { sessionTimeoutMs: 3000 };
    await Promise.all(
      Array.from({ length: 30 }, () => connect(`zk.test:${port}${chroot}`, options)),
    );
    assert.ok(hangsUp.sockets.length > 0 && silent.sockets.length > 0);
    assert.ok(silent.sockets.length < 30, 'some began elsewhere');
  });

  it('has time for a second attempt when the only server ignores the first', async () => {
    const link = await (await sharedZooKeeper()).link();
    link.dropReplies();
    const connecting = connect(link.address, { connectTimeoutMs: 3000 });
    await until(() => link.bytes.replies > 0);
    link.restore();
    assert.equal((await connecting).store.state, 'connected');
  });

  it('connects, and again later, over a link that is too slow for its connectTimeoutMs', async () => {
    const link = await (await sharedZooKeeper()).link();
    const options = { connectTimeoutMs: 100, snapshotDir: tempDir(), logger: recordingLogger() };
    link.delay(60);
    const registry = await connectRegistry(link.address, options);
    defer(() => registry.close());
    assert.equal(registry.state, 'disconnected');
    await until(() => registry.state === 'connected');
    link.cut();
    await until(() => registry.state === 'disconnected');
    await until(() => registry.state === 'connected');
  });

  it('leaves each of many distant servers the time for its greeting', async () => {
    const zooKeeper = await sharedZooKeeper();
    const links = await Promise.all(Array.from({ length: 9 }, () => zooKeeper.link()));
    for (const link of links) link.delay(100);
    const servers = links.map(({ address }) => address.split('/')[0]).join();
    const { store } = await connect(servers + zooKeeper.chroot, { connectTimeoutMs: 3000 });
    assert.equal(store.state, 'connected');
  });

  it('blames neither TLS nor SASL for a server that hangs up, or is not ZooKeeper', async () => {
    const options = { connectTimeoutMs: 600, logger: recordingLogger() };
    for (const [answer, cause] of [
      ['', /closed the connection/],
      ['HTTP/1.1 400 Bad Request\r\n\r\n', /not understood/],
    ]) {
      const { address } = await listen('127.0.0.1', 0, (socket) => socket.resume().end(answer));
      const { message } = await failureOf(connectRegistry(address, options));
      assert.match(message, cause);
      assert.doesNotMatch(message, /TLS|SASL/i);
    }
  });

  it('reports a shorter session timeout as soon as a resumed session is granted it', async () => {
    const { store, link } = await connectThroughProxy();
    const { session } = store;
    const seen = [];
    store.onState(() => seen.push(`${store.state} ${store.sessionTimeoutMs}`));
    // As a member with a lower maxSessionTimeout would read the greeting.
    link.observers.add((chunk, direction) => {
      if (direction === 'requests' && chunk.length === 49 && chunk.readInt32BE() === 45) {
        chunk.writeInt32BE(4000, 16);
      }
    });
    link.cut();
    await until(() => seen.length === 3);
    assert.deepEqual(seen, ['disconnected 10000', 'disconnected 4000', 'connected 4000']);
    assert.equal(store.session, session);
  });
});
