import assert from 'node:assert/strict';
import { compileJava, freePort, sharedZooKeeper, until } from '../kit/index.js';
import { labClient, serveLab, tally } from '../kit/lab.js';

const CURATOR = { kind: 'curator', path: '/services/lab' };
const NODE_NAME = { kind: 'node-name', path: '/lab-service' };

describe('a fleet shared with Java', function () {
  this.timeout(90_000);
  let java, registry;
  before(async () => {
    const sources = [new URL('JavaFleet.java', import.meta.url)];
    java = await compileJava({
      sources,
      idl: ['idl/lab.thrift'],
      libraries: ['thrift', 'curator'],
    });
  });
  beforeEach(async () => (registry = (await sharedZooKeeper()).address));

  const serve = (layout, options) =>
    serveLab({
      name: 'node',
      registry,
      service: { announce: [layout] },
      drainGraceMs: 0,
      ...options,
    });

  async function startJava(role) {
    const child = java.start('JavaFleet', [registry, role]);
    const [, port] = await child.waitForLine(/listed at port (\d+)/);
    return { port: Number(port), leave: () => child.writeLine('leave') };
  }

  async function answersToJava(...args) {
    const { stdout } = await java.run('JavaFleet', [registry, ...args], { check: true });
    return stdout.trim().split('\n').sort();
  }

  it("lets Curator's ServiceDiscovery find and call our server", async () => {
    await serve(CURATOR);
    assert.deepEqual(await answersToJava('curator-client'), ['node answered']);
  });

  it('lets our client call a Java server that Curator registered, until it leaves', async () => {
    const server = await startJava('curator-server');
    const client = await labClient({ registry, layout: CURATOR });
    assert.deepEqual([await client.whoami(), await client.echo('héllo 😀')], ['java', 'héllo 😀']);
    server.leave();
    await until(() =>
      client.whoami().then(
        () => false,
        ({ code }) => code === 'NO_INSTANCES',
      ),
    );
  });

  it("shares one client's calls between a TThreadPoolServer and our server", async function () {
    // These nodes carry no port, so the servers share one, and Linux has a second loopback address.
    if (process.platform !== 'linux') this.skip();
    const { port, leave } = await startJava('node-name-server');
    await serve(NODE_NAME, { host: '127.0.0.2', port });
    const layout = { ...NODE_NAME, port };
    const client = await labClient({ registry, layout, balancer: 'round-robin' });
    assert.deepEqual(await tally(40, () => client.whoami()), { java: 20, node: 20 });
    leave();
    await until(async () => (await tally(4, () => client.whoami())).node === 4);
  });

  it('lets a Java client that splits node names on "-" call our server', async () => {
    const port = await freePort();
    await serve(NODE_NAME, { port });
    assert.deepEqual(await answersToJava('node-name-client', port), ['node answered']);
  });
});
