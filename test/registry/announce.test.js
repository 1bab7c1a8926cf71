import assert from 'node:assert/strict';
import { shortDrainWarning } from '../../packages/discovery/dist/internal.js';
import { freePort, sharedZooKeeper, startFaultProxy, until } from '../kit/index.js';
import { labClient, serveLab } from '../kit/lab.js';
import { connect, connectThroughProxy, memoryAddress } from './fixtures.js';

const KINDS = ['address', 'node-name', 'curator', 'serverset', 'kitex'];
const layoutOf = (kind, port) => ({
  kind,
  path: `/${kind}`,
  ...(kind === 'node-name' && { port }),
});

describe('a server that announces itself in every layout', () => {
  let server, port, link, plain, store, zooKeeper;
  const folders = () => Promise.all(KINDS.map((kind) => plain.children(`/${kind}`)));
  const counts = async () => (await folders()).map((names) => names.length).join();
  const untilListedOnce = () => until(async () => (await counts()) === '1,1,1,1,1');

  beforeEach(async () => {
    let registry;
    ({ registry, link, plain, store, zooKeeper } = await connectThroughProxy());
    port = await freePort();
    const service = { announce: KINDS.map((kind) => layoutOf(kind)) };
    server = await serveLab({ registry, port, service, drainGraceMs: 0 });
  });

  it('is called through each of them, and through its own registration', async () => {
    for (const layout of [undefined, ...KINDS.map((kind) => layoutOf(kind, port))]) {
      const client = await labClient({ registry: zooKeeper.address, layout });
      assert.equal(await client.whoami(), 'lab');
    }
  });

  it('is listed exactly once in each after deletion by hand, and after expiry', async () => {
    for (const [index, [name]] of (await folders()).entries()) {
      await plain.delete(`/${KINDS[index]}/${name}`);
    }
    await untilListedOnce();
    const { session } = store;
    await link.expireSession();
    await until(() => store.session !== session);
    await untilListedOnce();
  });

  it('leaves each while it is out of service, and when it closes', async () => {
    await server.setServing(false);
    assert.equal(await counts(), '0,0,0,0,0');
    await server.setServing(true);
    assert.equal(await counts(), '1,1,1,1,1');
    await server.close();
    await until(async () => (await counts()) === '0,0,0,0,0');
  });
});

describe('a drain, as clients of other layouts see it', () => {
  it('fails no call in any layout: the node goes first, and the port stays open', async () => {
    const { address } = await sharedZooKeeper();
    const [{ registry }, port] = [await connect(address), await freePort()];
    const service = { announce: KINDS.map((kind) => layoutOf(kind)) };
    const server = await serveLab({ registry, port, service, drainTimeoutMs: 10_000 });
    const clients = await Promise.all(
      KINDS.map((kind) => labClient({ registry: address, layout: layoutOf(kind, port) })),
    );
    const callUntilGone = async (client) => {
      for (let id = 0; ; id++) await client.work(id, 5);
    };
    const ends = clients.flatMap((client) =>
      [1, 2].map(() => callUntilGone(client).catch(({ code, executed }) => `${code} ${executed}`)),
    );
    await Promise.all(clients.map((client) => client.whoami()));
    const closed = server.close();
    const first = await Promise.race([Promise.all(ends), closed.then(() => 'the port closed')]);
    assert.deepEqual(first, Array(ends.length).fill('NO_INSTANCES no'));
  });
});

describe("the dialect of a layout's client", () => {
  const UNFRAMED_BINARY = /^80010001/;
  for (const [kind, options, start] of [
    ...KINDS.map((kind) => [
      kind,
      {},
      kind === 'serverset' ? /^0000.{4}80010001/ : UNFRAMED_BINARY,
    ]),
    ['curator', { transport: 'framed', protocol: 'compact' }, /^0000.{4}8221/],
    ['serverset', { transport: 'buffered' }, UNFRAMED_BINARY],
  ]) {
    it(`is ${options.transport ? 'what the options say' : 'the usual one'} for ${kind}`, async () => {
      const [registry, proxy] = [memoryAddress(), await startFaultProxy(0)];
      const service = { announce: [layoutOf(kind)] };
      const server = await serveLab({
        registry,
        service,
        advertise: proxy.address,
        drainGraceMs: 0,
      });
      proxy.targetPort = server.port;
      const chunks = [];
      proxy.observers.add((chunk) => chunks.push(chunk));
      const client = await labClient({ registry, layout: layoutOf(kind, proxy.port), ...options });
      assert.equal(await client.whoami(), 'lab');
      assert.match(chunks[0].toString('hex'), start);
      assert.ok(!chunks[0].includes('Lab:'), 'It is not multiplexed');
    });
  }
});

describe('a drain that is shorter than the clients of a layout need', () => {
  async function warningsOf(kinds, options) {
    const service = { announce: kinds.map((kind) => layoutOf(kind)) };
    const { logger } = await serveLab({ registry: memoryAddress(), service, ...options });
    return logger.messages('warn');
  }

  it('is warned of once at the start, with settings that suit the slowest', async () => {
    const [warning, ...more] = await warningsOf(['kitex', 'serverset'], { drainGraceMs: 0 });
    assert.match(warning, /\/serverset.*drainGraceMs: 21000 and drainTimeoutMs: 29000/);
    assert.deepEqual([more, await warningsOf(['curator'], { drainGraceMs: 0 })], [[], []]);
  });

  it('counts the timeout too, which cuts the grace short', () => {
    const warn = (drainGraceMs, drainTimeoutMs) =>
      shortDrainWarning([layoutOf('kitex')], { drainGraceMs, drainTimeoutMs });
    assert.match(warn(2000, 10_000), /waits 2000 ms.*drainGraceMs: 6000 and drainTimeoutMs: 14000/);
    assert.match(warn(6000, 5000), /waits 5000 ms/);
    assert.equal(warn(6000, 14_000), undefined);
  });
});
