import assert from 'node:assert/strict';
import { networkInterfaces } from 'node:os';
import { connectRegistry } from 'thriftkeeper/registry';
import {
  freePort,
  fromRoot,
  recordingLogger,
  run,
  sharedZooKeeper,
  startZooKeeper,
  until,
} from '../kit/index.js';
import { labClient, serveLab } from '../kit/lab.js';
import { connect, connectThroughProxy, keep, PROVIDERS, register, watch } from './fixtures.js';

const EMPTY = Buffer.alloc(0);
const MEMBER = { path: '/set/member_', data: 'me', sequential: true };

describe('the ZooKeeper store under faults', () => {
  it('notices a silent link, fails what waits, gives up the session and registers again', async () => {
    const connection = await connectThroughProxy({ sessionTimeoutMs: 1000 });
    const { store, link, plain } = connection;
    await register(connection, 1);
    link.silence();
    await assert.rejects(store.get('/'), { code: 'DISCONNECTED', message: /no answer for/ });
    await until(() => store.session === undefined);
    await until(async () => (await plain.children(PROVIDERS)).length === 0);
    link.restore();
    await until(async () => (await plain.children(PROVIDERS)).length === 1);
  });

  it('resumes the session after a cut in the middle of a reply', async () => {
    const { store, link } = await connectThroughProxy();
    const { session } = store;
    await store.create('/big', Buffer.alloc(5000));
    link.cutAfter(100);
    await assert.rejects(store.get('/big'), { code: 'DISCONNECTED' });
    assert.equal((await until(() => store.get('/big'))).data.length, 5000);
    assert.equal(store.session, session);
  });

  for (const spec of [MEMBER, { path: '/set/fixed', data: 'me' }]) {
    it(`keeps ${spec.path} exactly once through a lost reply, deletion and expiry`, async () => {
      const connection = await connectThroughProxy();
      const { store, link, plain } = connection;
      await plain.create('/set');
      link.cutAfter(1);
      const kept = await keep(connection, spec);
      const theOnlyNode = async () => {
        const [name, ...more] = await store.children('/set');
        return (
          more.length === 0 && (await store.get(`/set/${name}`)).owner === store.session && name
        );
      };
      await plain.delete(`/set/${await until(theOnlyNode)}`);
      await until(theOnlyNode);
      const { session } = store;
      await link.expireSession();
      await until(() => store.session !== session && theOnlyNode());
      await kept.close();
      await until(async () => (await plain.children('/set')).length === 0);
    });
  }

  it('replaces the node of a session that it gave up but the server has not', async () => {
    const connection = await connectThroughProxy({ sessionTimeoutMs: 1500 });
    const { store, link } = connection;
    await keep(connection, { path: '/node', data: '' });
    const { session } = store;
    link.dropReplies();
    await until(() => store.session === undefined);
    link.restore();
    await until(async () => (await store.get('/node')).owner === store.session);
    assert.notEqual(store.session, session);
  });

  it('removes a node that was closed in an outage once the link is back', async () => {
    const connection = await connectThroughProxy();
    const { store, link, plain } = connection;
    const { session } = store;
    const kept = await keep(connection, MEMBER);
    link.refuse();
    await kept.close();
    link.restore();
    await until(async () => (await plain.children('/set')).length === 0);
    assert.equal(store.session, session);
  });

  it('waits for a name that another session holds, and then takes it', async () => {
    const connection = await connectThroughProxy();
    await connection.plain.create('/held', 'old', { ephemeral: true });
    await keep(connection, { path: '/held', data: 'new' });
    assert.equal(await connection.plain.get('/held'), 'old');
    await connection.plain.close();
    await until(async () => `${(await connection.store.get('/held')).data}` === 'new');
  });

  it('registers and watches again when ZooKeeper comes back empty', async () => {
    const zooKeeper = await startZooKeeper();
    const connection = await connect(`${zooKeeper.address}/new/chroot`, { sessionTimeoutMs: 1500 });
    await register(connection, 1);
    await keep(connection, MEMBER);
    const watcher = await watch(connection);
    await zooKeeper.restart({ wipe: true });
    await register(await connect(`${zooKeeper.address}/new/chroot`), 2);
    await watcher.untilPorts(1, 2);
    const plain = await zooKeeper.client();
    await until(async () => (await plain.children('/new/chroot/set')).length === 1);
  });

  it('passes over a silent and a dead server to a live one', async () => {
    const zooKeeper = await sharedZooKeeper();
    const silent = await zooKeeper.link();
    silent.silence();
    const address = ` 127.0.0.1:${silent.port} , 127.0.0.1:${await freePort()},${zooKeeper.address}/ `;
    const { store } = await connect(address, { sessionTimeoutMs: 1500 });
    assert.deepEqual([await store.children('/'), store.localAddress], [[], '127.0.0.1']);
  });

  it('names the cause when nothing listens or the handshake gets no answer', async () => {
    const options = { connectTimeoutMs: 300, logger: recordingLogger() };
    const address = `127.0.0.1:${await freePort()}`;
    await assert.rejects(connectRegistry(address, options), /Cannot reach ZooKeeper.*ECONNREFUSED/);
    const link = await (await sharedZooKeeper()).link();
    link.silence();
    await assert.rejects(connectRegistry(link.address, options), /no answer/);
  });

  it('lets the process end when closed at once, in a handshake or on a disconnection', async () => {
    const link = await (await sharedZooKeeper()).link();
    link.delay(20);
    const child = run(process.execPath, [fromRoot('test/registry/close-early.js'), link.address]);
    // The third connection is cut after its handshake, once it has asked for a node.
    link.observers.add((chunk) => chunk.includes('/cut-me') && link.cut());
    assert.deepEqual(await child, { code: 0, signal: null, stdout: 'closed\n', stderr: '' });
  });

  it('pauses longer after each failed round of reconnection', async () => {
    const { store, link } = await connectThroughProxy();
    const [accepted, start] = [link.accepted, performance.now()];
    link.refuse();
    await until(() => link.accepted >= accepted + 5);
    // Five pauses that double from 50 ms, each cut by at most half.
    assert.ok(performance.now() - start > 750);
    link.restore();
    await until(() => store.state === 'connected');
  });

  it('works with the session timeout that the server grants', async () => {
    const { store } = await connectThroughProxy({ sessionTimeoutMs: 600_000 });
    assert.equal(store.sessionTimeoutMs, 60_000);
  });

  it('connects to an IPv6 address in brackets', async function () {
    const { port, chroot } = await sharedZooKeeper();
    const addresses = Object.values(networkInterfaces()).flat();
    if (!addresses.some(({ address }) => address === '::1')) this.skip();
    const { store } = await connect(`[::ffff:127.0.0.1]:${port}${chroot}`);
    assert.deepEqual(await store.children('/'), []);
  });

  it('watches below a chroot that does not exist, and creates it with the first node', async () => {
    const zooKeeper = await sharedZooKeeper();
    const connection = await connect(`${zooKeeper.address}/not/yet`);
    const watcher = await watch(connection);
    await register(connection, 1);
    await watcher.untilPorts(1);
    assert.deepEqual(await (await zooKeeper.client()).children('/not/yet'), ['thriftkeeper']);
  });

  it('carries a service whose name has an emoji and a slash', async () => {
    const { registry, plain } = await connectThroughProxy();
    const name = '😀/lab';
    await serveLab({ registry, service: { name } });
    assert.equal(await (await labClient({ registry, name })).whoami(), 'lab');
    const services = await plain.children('/thriftkeeper/groups/default/services');
    assert.deepEqual(services, ['%F0%9F%98%80%2Flab']);
  });
});

describe('digest auth', () => {
  it('lets strangers read our nodes but not change them, also after a reconnection', async () => {
    const { store, link, zooKeeper } = await connectThroughProxy({ auth: 'ops:pass:word' });
    await store.create('/thriftkeeper/open', Buffer.from('x'));
    await store.create('/thriftkeeper/secret', EMPTY, { secret: true });
    for (const [auth, message] of [
      [undefined, /Pass auth/],
      ['ops:wrong', /user "ops" and its password/],
    ]) {
      const { store: stranger } = await connect(zooKeeper.address, { auth });
      const denied = { code: 'NO_AUTH', message };
      assert.equal(`${(await stranger.get('/thriftkeeper/open')).data}`, 'x');
      await assert.rejects(stranger.get('/thriftkeeper/secret'), denied);
      await assert.rejects(stranger.watchNode('/thriftkeeper/secret', () => {}).ready, denied);
      await assert.rejects(stranger.set('/thriftkeeper/open', EMPTY), denied);
      await assert.rejects(stranger.delete('/thriftkeeper/open'), denied);
      await assert.rejects(stranger.create('/thriftkeeper/more', EMPTY), denied);
    }
    const firstAfterCut = new Promise((resolve) => {
      store.onState(
        () => store.state === 'connected' && resolve(store.get('/thriftkeeper/secret')),
      );
    });
    link.cut();
    assert.equal((await firstAfterCut).version, 0);
  });

  it("leaves another stack's folder open to that stack", async () => {
    const connection = await connectThroughProxy({ auth: 'ops:secret' });
    await keep(connection, { path: '/services/calc/ours', data: '' });
    await connection.plain.create('/services/calc/java');
    assert.deepEqual(await connection.plain.children('/services/calc'), ['java', 'ours']);
  });
});
