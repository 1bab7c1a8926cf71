import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { closeClient, instancesOf, openSession, withOptions } from 'thriftkeeper/client';
import { freePort, startFaultProxy, until } from '../kit/index.js';
import {
  failureOf,
  heldHandler,
  labClient,
  labPair,
  memoryRegistry,
  serveLab,
  tally,
} from '../kit/lab.js';

/** As HiveServer2 does, it tells its callers apart by their connection. */
const whoami = ({ peer }) => String(peer.port);

const verify = (_, password) => password === 'right';

for (const [peer, serverOptions, clientOptions] of [
  ['one of our instances', {}, undefined],
  ['a server with one call on each connection', {}, {}],
  [
    'a server that demands SASL',
    { sasl: { verify } },
    { sasl: { username: 'me', password: 'right' } },
  ],
]) {
  describe(`a session with ${peer}`, () => {
    async function opened(options) {
      const [registry, echo, proxies] = [memoryRegistry(), heldHandler(), []];
      for (let i = 0; i < 2; i++) {
        const proxy = await startFaultProxy(0);
        const handlers = { whoami, echo };
        proxy.targetPort = (
          await serveLab({ registry, advertise: proxy.address, handlers, ...serverOptions })
        ).port;
        proxies.push(proxy);
      }
      const addresses = proxies.map(({ address }) => address);
      const target = clientOptions ? { addresses, ...clientOptions } : { registry };
      const client = await labClient({ ...target, ...options });
      const session = await openSession(client);
      const [{ address }] = instancesOf(session);
      const proxy = proxies[addresses.indexOf(address)];
      return { client, session, echo, proxy, id: await session.whoami() };
    }

    it('keeps its connection to itself, through parallel calls and idle time', async () => {
      const { client, session, id } = await opened({ pool: { idleTimeoutMs: 20 } });
      const view = withOptions(session, { timeoutMs: 5000 });
      const ids = await Promise.all(Array.from({ length: 20 }, () => view.whoami()));
      assert.deepEqual(new Set(ids), new Set([id]));
      assert.equal((await tally(20, () => client.whoami()))[id], undefined);
      await delay(600);
      assert.equal(await session.whoami(), id);
    });

    it('discards the late reply of a call that timed out', async () => {
      const { session, echo, id } = await opened();
      const late = failureOf(withOptions(session, { timeoutMs: 200 }).echo('late'));
      await until(() => echo.calls.length === 1);
      assert.equal((await late).code, 'DEADLINE_EXCEEDED');
      const next = session.echo('next');
      echo.calls[0].resolve('late');
      (await until(() => echo.calls[1])).resolve('next');
      assert.deepEqual([await next, await session.whoami()], ['next', id]);
    });

    it('moves no call once it is lost, and says so', async () => {
      const { client, session, echo, proxy } = await opened({ idempotent: ['echo'], hedge: true });
      const inFlight = failureOf(session.echo('x'));
      await until(() => echo.calls.length === 1);
      proxy.cut();
      assert.equal((await inFlight).executed, 'maybe');
      assert.match((await inFlight).message, /session's connection was lost/);
      await assert.rejects(session.whoami(), {
        code: 'UNAVAILABLE',
        executed: 'no',
        message: /session is lost/,
      });
      assert.equal(echo.calls.length, 1);
      await (await openSession(client)).whoami();
    });

    it('closes after its calls and alone, or else with its client', async () => {
      const { client, session, echo, proxy } = await opened();
      const call = session.echo('x');
      const closed = session[Symbol.asyncDispose]();
      await assert.rejects(session.whoami(), { code: 'CLOSED' });
      (await until(() => echo.calls[0])).resolve('done');
      assert.deepEqual([await call, await closed], ['done', undefined]);
      await until(() => proxy.connections === 0);

      const second = await openSession(withOptions(client, { instance: proxy.address }));
      const cut = failureOf(second.echo('x'));
      await until(() => echo.calls.length === 2);
      await closeClient(client, { timeoutMs: 0 });
      assert.equal((await cut).code, 'CLOSED');
      echo.calls[1].resolve('');
      await until(() => proxy.connections === 0);
      await assert.rejects(openSession(client), { code: 'CLOSED' });
    });
  });
}

describe('opening a session', () => {
  it('passes over an instance that is down, and names the cause when all are', async () => {
    const [down, { address }] = [`127.0.0.1:${await freePort()}`, await serveLab()];
    const client = await labClient({ addresses: [down, address], balancer: 'round-robin' });
    assert.deepEqual(await tally(4, async () => (await openSession(client)).whoami()), { lab: 4 });
    await assert.rejects(openSession(withOptions(client, { instance: down })), {
      code: 'UNAVAILABLE',
      instance: down,
      message: /ECONNREFUSED/,
    });
  });

  it('keeps to one instance over HTTP', async () => {
    const servers = await Promise.all([...'ab'].map((name) => serveLab({ name, http: true })));
    const addresses = servers.map(({ address }) => address);
    const client = await labClient({ addresses, transport: 'http' });
    const session = await openSession(client);
    assert.equal(Object.keys(await tally(30, () => session.whoami())).length, 1);
    await closeClient(session);
    assert.equal(Object.keys(await tally(30, () => client.whoami())).length, 2);
  });

  it('fails with a refused login', async () => {
    const { address } = await serveLab({ sasl: { verify } });
    const client = await labClient({
      addresses: [address],
      sasl: { username: 'me', password: 'wrong' },
    });
    await assert.rejects(openSession(client), { code: 'UNAUTHENTICATED', executed: 'no' });
  });

  it('waits for an instance only with waitForInstances, within its timeout and signal', async () => {
    const registry = memoryRegistry();
    await assert.rejects(openSession(await labClient({ registry })), { code: 'NO_INSTANCES' });
    const client = await labClient({ registry, waitForInstances: true });
    await assert.rejects(openSession(withOptions(client, { timeoutMs: 20 })), {
      code: 'DEADLINE_EXCEEDED',
    });
    await assert.rejects(openSession(withOptions(client, { signal: AbortSignal.abort() })), {
      code: 'CANCELLED',
    });
    const session = openSession(client);
    await serveLab({ registry });
    assert.equal(await (await session).whoami(), 'lab');
  });

  it('does not hold up a drain, which ends it', async () => {
    const { server, client } = await labPair({ drainTimeoutMs: 600_000 });
    const session = await openSession(client);
    await server.close();
    await assert.rejects(session.whoami(), /session is lost.*shutting down/);
  });
});
