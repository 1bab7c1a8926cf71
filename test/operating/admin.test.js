import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { connect as connectTo } from 'node:net';
import { connectRegistry } from 'thriftkeeper/registry';
import { Lab } from '../../gen-nodejs/lab.js';
import {
  defer,
  freePort,
  fromRoot,
  recordingLogger,
  sharedZooKeeper,
  startNode,
  tempDir,
  until,
} from '../kit/index.js';
import { failureOf, heldHandler, labClient, labHandlers, labPair, serveLab } from '../kit/lab.js';
import { becomes, get, readiness, scrape } from './probes.js';

const admin = { port: 0 };
const series = (name, method, more = '') => `${name}{service="Lab",method="${method}"${more}}`;
const calls = (side, method, code) => series(`${side}_calls_total`, method, `,code="${code}"`);

describe('admin', function () {
  this.timeout(60_000);

  it('is ready only while in service, and alive until the drain is over', async () => {
    const whoami = heldHandler();
    const { server, client } = await labPair({
      admin,
      serving: false,
      handlers: { whoami },
      drainTimeoutMs: 20_000,
    });
    const port = server.adminPort;
    assert.equal(await readiness(port), '503 out of service');
    assert.equal((await failureOf(client.echo(''))).code, 'NO_INSTANCES');

    await server.setServing(true);
    assert.equal(await readiness(port), '200 ready');
    await until(() => client.echo('yes').catch(() => {}));
    const answer = client.whoami();
    await until(() => whoami.calls.length > 0);

    const closed = server.close();
    assert.equal(await readiness(port), '503 draining');
    assert.equal((await get(port, '/healthz?verbose')).status, 200);
    assert.equal((await get(port, '/other')).status, 404);
    whoami.calls[0].resolve('done');
    await Promise.all([answer, closed]);
    await assert.rejects(get(port, '/healthz'));
  });

  it('answers probes beside more silent connections than it holds, and logs that it closes them', async () => {
    const logger = recordingLogger();
    const { adminPort } = await serveLab({ admin, logger });
    for (let n = 0; n < 300; n++) {
      const socket = connectTo(adminPort, '127.0.0.1').on('error', () => {});
      defer(() => socket.destroy());
      await once(socket, 'connect');
    }
    assert.equal(await readiness(adminPort), '200 ready');
    assert.ok(logger.find(/never sent a byte: 256 are open \(the admin port's limit\)/));
  });

  it('is not ready after a start in an outage, and stays ready in a later one', async () => {
    const link = await (await sharedZooKeeper()).link();
    const options = { snapshotDir: tempDir(), logger: recordingLogger() };
    async function connect(connectTimeoutMs) {
      const registry = await connectRegistry(link.address, { ...options, connectTimeoutMs });
      defer(() => registry.close());
      return registry;
    }
    const first = await connect(10_000);
    await until(() => first.state === 'connected');
    const early = await serveLab({ registry: first, admin });
    await link.refuse();
    await until(() => first.state !== 'connected');

    const port = await freePort();
    const late = await serveLab({ registry: await connect(200), admin });
    assert.equal(await readiness(late.adminPort), '503 not registered');
    const withoutSnapshot = serveLab({ registry: link.address, admin: { port } });
    await becomes(port, '503 starting');
    assert.equal(await readiness(early.adminPort), '200 ready');
    await link.restore();
    await withoutSnapshot;
    for (const each of [late.adminPort, port]) await becomes(each, '200 ready');
  });

  it('counts calls, refusals and durations, and no name that a caller made up', async () => {
    const whoami = heldHandler();
    const { server, client } = await labPair(
      { admin, handlers: { whoami }, maxConcurrency: 1, maxQueue: 0 },
      { app: 'shop' },
    );
    const before = await scrape(server.adminPort);
    await client.echo('');
    await client.work(1, 30);
    const held = client.whoami();
    await failureOf(client.echo(''));
    await failureOf(
      (await labClient({ addresses: [server.address], name: 'MadeUp', multiplexed: true })).echo(
        '',
      ),
    );

    const now = await scrape(server.adminPort);
    const grown = (name) => now[name] - (before[name] ?? 0);
    assert.equal(now[calls('server', 'echo', 'OK')], 1);
    assert.equal(now[calls('server', 'echo', 'OVERLOADED')], 1);
    assert.equal(now[series('server_refusals_total', 'echo', ',code="OVERLOADED"')], 1);
    assert.equal(now['server_refusals_total{service="",method="",code="UNKNOWN_METHOD"}'], 1);
    assert.equal(grown(calls('client', 'echo', 'OK')), 1);
    assert.equal(grown(calls('client', 'echo', 'OVERLOADED')), 1);
    const duration = (suffix, more) =>
      now[series(`server_call_duration_seconds_${suffix}`, 'work', more)];
    assert.deepEqual(
      [duration('bucket', ',le="0.025"'), duration('bucket', ',le="+Inf"'), duration('count')],
      [0, 1, 1],
    );
    assert.ok(duration('sum') > 0.025 && duration('sum') < 10);
    assert.deepEqual([now.server_calls_in_flight, now.server_ready], [1, 1]);
    const { headers } = await get(server.adminPort, '/metrics');
    assert.match(headers.get('content-type'), /^text\/plain; version=0\.0\.4/);
    whoami.calls[0].resolve('');
    await held;
  });

  it('works as shipped, and counts the clients of another copy of the package', async () => {
    const copy = createRequire(import.meta.url)(fromRoot('dist/server.js'));
    const services = [copy.implement(Lab, labHandlers('copy'))];
    const options = { registry: false, host: '127.0.0.1', logger: recordingLogger() };
    const server = await copy.startServer({ services, admin, drainGraceMs: 0, ...options });
    defer(() => server.close());
    await (await labClient({ addresses: [`127.0.0.1:${server.port}`] })).climb({ children: [] });
    const all = await scrape(server.adminPort);
    assert.deepEqual(
      [all[calls('server', 'climb', 'OK')], all[calls('client', 'climb', 'OK')]],
      [1, 1],
    );
  });

  it('names a port that is in use, and frees its own after a failed start', async () => {
    const other = await serveLab();
    await assert.rejects(serveLab({ admin: { port: other.port } }), /admin port \d+: .*EADDRINUSE/);
    const port = await freePort();
    await assert.rejects(serveLab({ admin: { port }, port: other.port }), /the port is in use/);
    await serveLab({ admin: { port } });
  });

  it('comes from the settings, under what code gives', async () => {
    const port = await freePort();
    process.env.THRIFTKEEPER_ADMIN_PORT = port;
    defer(() => delete process.env.THRIFTKEEPER_ADMIN_PORT);
    assert.equal((await serveLab({ settings: true })).adminPort, port);
    assert.notEqual((await serveLab({ settings: true, admin })).adminPort, port);
    assert.equal((await serveLab()).adminPort, undefined);
  });

  it('covers every worker, its clients and the dead, and is not ready when all are frozen', async () => {
    const env = { THRIFTKEEPER_ADMIN_PORT: '0', THRIFTKEEPER_SERVING: 'false' };
    const options = { registry: false, host: '127.0.0.1', workers: 2 };
    const parent = startNode('test/operating/program.js', [JSON.stringify(options)], { env });
    const [, port, adminPort] = await parent.waitForLine(/^started \d+ on (\d+), admin (\d+)/);
    for (let i = 0; i < 2; i++) await parent.waitForLine(RegExp(`admin ${adminPort}$`));
    assert.equal(await readiness(adminPort), '503 out of service');
    parent.process.kill('SIGUSR2');
    await becomes(adminPort, '200 ready');

    const next = await serveLab();
    const pids = [];
    for (let i = 0; i < 2; i++) {
      await (await labClient({ addresses: [`127.0.0.1:${port}`] })).echo(next.address);
      pids.push(Number((await parent.waitForLine(/^echo OK in (\d+)/))[1]));
    }
    assert.notEqual(pids[0], pids[1]);
    const counted = async () => {
      const all = await scrape(adminPort);
      return [all[calls('server', 'echo', 'OK')], all[calls('client', 'whoami', 'OK')]];
    };
    assert.deepEqual(await counted(), [2, 2]);

    process.kill(pids[0], 'SIGKILL');
    pids[0] = Number((await parent.waitForLine(/^started (\d+)/))[1]);
    assert.deepEqual(await counted(), [2, 2]);

    for (const pid of pids) process.kill(pid, 'SIGSTOP');
    assert.deepEqual(await counted(), [2, 2]);
    await becomes(adminPort, '503 sick', { timeoutMs: 30_000 });
    assert.equal((await get(adminPort, '/healthz')).status, 200);
    for (const pid of pids) process.kill(pid, 'SIGCONT');
    await becomes(adminPort, '200 ready');
  });
});
