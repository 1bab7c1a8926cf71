import assert from 'node:assert/strict';
import { instancesOf, withOptions } from 'thriftkeeper/client';
import { openGovernance } from 'thriftkeeper/registry';
import { acquireRegistry } from '../../packages/store/dist/internal.js';
import { defer, recordingLogger, startFaultProxy, until } from '../kit/index.js';
import {
  failureOf,
  heldHandler,
  labClient,
  labPair,
  memoryRegistry,
  serveLab,
  tally,
} from '../kit/lab.js';

const together = (count, call) => Promise.all(Array.from({ length: count }, call));
const answering = async (client) => Object.keys(await tally(60, () => client.whoami())).sort();

async function governanceOf(registry) {
  const governance = await openGovernance({ registry, logger: recordingLogger() });
  defer(() => governance.close());
  return governance;
}

const toPrimary = (all) => {
  const primary = all.find(({ metadata }) => metadata.name === 'full');
  return () => primary ?? all[0];
};

describe('a call that an instance refuses', () => {
  /** One instance is full and one beside it idle. Two more are in another zone, on version 2. */
  async function fleet(options, split) {
    const registry = memoryRegistry();
    const serve = (name, zone, version, more) =>
      serveLab({ registry, name, zone, service: { version, metadata: { name, zone } }, ...more });
    const echo = heldHandler();
    const full = await serve('full', 'a', '1.0.0', {
      maxConcurrency: 1,
      maxQueue: 0,
      handlers: { echo },
    });
    const idle = await serve('idle', 'a', '1.0.0');
    await Promise.all([serve('far', 'b', '2.0.0'), serve('far', 'b', '2.0.0')]);
    const policy = (await governanceOf(registry)).servicePolicy({ service: 'Lab' });
    if (split) await policy.update({ split });
    const client = await labClient({ registry, ...options });
    withOptions(client, { instance: full.address })
      .echo('x')
      .catch(() => {});
    await until(() => echo.calls.length === 1);
    defer(() => echo.calls[0].resolve(''));
    return { client, full, idle };
  }

  const inZoneA = (all) => {
    const near = all.filter(({ zone }) => zone === 'a');
    return () => near[Math.floor(Math.random() * near.length)];
  };

  for (const [group, options, split, view = {}] of [
    ['zone', { zone: 'a', preferZone: true }],
    ['side of a split', {}, { '1.x': 100, '2.x': 0 }],
    ['tags', {}, undefined, { tags: { zone: 'a' } }],
    ["balancer's choice", { balancer: inZoneA }],
  ]) {
    it(`stays within its ${group}, where the idle neighbour takes it`, async () => {
      const { client } = await fleet(options, split);
      const names = await together(24, () => withOptions(client, view).whoami());
      assert.deepEqual(new Set(names), new Set(['idle']));
    });
  }

  it('goes to the idle neighbour however many calls are refused, at once or in turn', async () => {
    const { client } = await fleet({ zone: 'a', preferZone: true });
    assert.deepEqual(new Set(await together(200, () => client.whoami())), new Set(['idle']));
    assert.deepEqual(await tally(400, () => client.whoami()), { idle: 400 });
  });

  /** Two instances refuse every call, and a third has `handlers`. */
  async function twoFullAndOneIdle(handlers) {
    const registry = memoryRegistry();
    const echo = heldHandler();
    const serveFull = () =>
      serveLab({ registry, maxConcurrency: 1, maxQueue: 0, handlers: { echo } });
    const full = [await serveFull(), await serveFull()];
    await serveLab({ registry, name: 'idle', handlers });
    const client = await labClient({ registry });
    for (const { address } of full) {
      withOptions(client, { instance: address })
        .echo('x')
        .catch(() => {});
    }
    await until(() => echo.calls.length === 2);
    defer(() => echo.calls.forEach(({ resolve }) => resolve('')));
    return client;
  }

  it('gets past two full instances', async () => {
    const client = await twoFullAndOneIdle();
    assert.deepEqual(new Set(await together(300, () => client.whoami())), new Set(['idle']));
    assert.deepEqual(await tally(300, () => client.whoami()), { idle: 300 });
  });

  it('is retried while earlier retries still run', async () => {
    const whoami = heldHandler();
    const client = await twoFullAndOneIdle({ whoami });
    const outcomes = [];
    let failed = 0;
    while (outcomes.length < 100) {
      outcomes.push(client.whoami().catch(() => failed++));
      await until(() => whoami.calls.length + failed === outcomes.length, { intervalMs: 1 });
    }
    for (const { resolve } of whoami.calls) resolve('idle');
    assert.deepEqual(new Set(await Promise.all(outcomes)), new Set(['idle']));
  });

  it('stays on the side that it drew of an even split', async () => {
    const { client, idle } = await fleet({}, { '1.x': 50, '2.x': 50 });
    await idle.close();
    const outcomes = await tally(40, () => client.whoami().catch(({ code }) => code));
    assert.deepEqual(Object.keys(outcomes).sort(), ['OVERLOADED', 'far']);
    assert.ok(outcomes.OVERLOADED > 5);
  });

  it('fails with that refusal when its balancer names no other instance', async () => {
    const { client, full } = await fleet({ balancer: toPrimary });
    const errors = await together(24, () => failureOf(client.whoami()));
    const outcomes = errors.map(
      ({ code, executed, instance }) => `${code} ${executed} ${instance}`,
    );
    assert.deepEqual(new Set(outcomes), new Set([`OVERLOADED no ${full.address}`]));
  });
});

describe('a call whose instance dies', () => {
  for (const [what, options, split] of [
    ["its zone's", { zone: 'a', preferZone: true }],
    ["its version's", {}, { '1.x': 100, '2.x': 0 }],
    ["its balancer's", { balancer: toPrimary }],
  ]) {
    it(`is routed afresh, though that was ${what} only one`, async () => {
      const [registry, proxy, echo] = [memoryRegistry(), await startFaultProxy(0), heldHandler()];
      const service = { version: '1.0.0', metadata: { name: 'full' } };
      const dying = { registry, zone: 'a', service, advertise: proxy.address, handlers: { echo } };
      proxy.targetPort = (await serveLab(dying)).port;
      await serveLab({ registry, zone: 'b', service: { version: '2.0.0' } });
      const policy = (await governanceOf(registry)).servicePolicy({ service: 'Lab' });
      if (split) await policy.update({ split });
      const client = await labClient({ registry, idempotent: ['echo'], ...options });
      const calls = together(24, () => client.echo('x'));
      await until(() => echo.calls.length === 24);
      proxy.refuse();
      assert.deepEqual(new Set(await calls), new Set(['x']));
    });
  }
});

describe('choosing instances', () => {
  async function tagged(options) {
    const registry = memoryRegistry();
    const servers = [];
    for (const [name, lane] of Object.entries({ a: 'blue', b: 'blue', c: 'green' })) {
      servers.push(await serveLab({ registry, name, service: { metadata: { lane, name } } }));
    }
    return { servers, client: await labClient({ registry, ...options }) };
  }

  it('prefers those that have all the tags, while there is one', async () => {
    const { servers, client } = await tagged();
    const blue = withOptions(client, { tags: { lane: 'blue' } });
    assert.deepEqual(await answering(blue), ['a', 'b']);
    const b = withOptions(blue, { tags: { name: 'b' } });
    assert.deepEqual(await answering(b), ['b']);
    await servers[1].close();
    assert.deepEqual(await answering(b), ['a', 'c']);
    assert.throws(() => withOptions(client, { tags: { lane: 1 } }), /"lane" must be a string/);
  });

  it('lists them, and calls only the one that is named', async () => {
    const { servers, client } = await tagged();
    const listed = instancesOf(client);
    assert.deepEqual(
      listed.map(({ address }) => address),
      servers.map(({ address }) => address).sort(),
    );
    for (const { address, metadata, healthy } of listed) {
      assert.deepEqual(await answering(withOptions(client, { instance: address })), [
        metadata.name,
      ]);
      assert.equal(healthy, true);
    }
    await servers[0].close();
    await assert.rejects(withOptions(client, { instance: servers[0].address }).whoami(), {
      code: 'NO_INSTANCES',
      message: /asks for the instance 127\.0\.0\.1:\d+, which is/,
    });
    assert.throws(() => withOptions(client, { instance: 'nowhere' }), /option "instance"/);
  });

  it("shows a balancer the call's metadata, and nothing internal", async () => {
    let seen;
    const balancer = (all) => (call) => ((seen = { call, candidate: all[0] }), all[0]);
    const { client } = await tagged({ balancer, secretKey: 'secret' });
    await client.whoami();
    assert.deepEqual(seen.call, { method: 'whoami', hashKey: undefined, metadata: {} });
    const parent = { signal: new AbortController().signal, traceId: 'a'.repeat(32) };
    await withOptions(client, { hashKey: 7, metadata: { tenant: 't' }, parent }).echo('x');
    assert.deepEqual(seen.call, { method: 'echo', hashKey: '7', metadata: { tenant: 't' } });
    assert.deepEqual(Object.keys(seen.candidate), [
      'address',
      'weight',
      'zone',
      'version',
      'metadata',
    ]);
  });
});

describe('options for one method', () => {
  it("take a timeout from the call, stored policy, the method's option and the client, in that order", async () => {
    const left = ({ deadline }) => String(Math.ceil((deadline - Date.now()) / 100_000));
    const { registry, client } = await labPair(
      { handlers: { whoami: left, echo: (_, context) => left(context) } },
      { app: 'shop', timeoutMs: 90_000, methods: { echo: { timeoutMs: 190_000 } } },
    );
    const both = async (view = client) => `${await view.whoami()} ${await view.echo('')}`;
    assert.equal(await both(), '1 2');
    const policy = (await governanceOf(registry)).referencePolicy({ app: 'shop', service: 'Lab' });
    await policy.update({ timeoutMs: 290_000 });
    await until(async () => (await both()) === '3 3');
    await policy.update({ methods: { echo: { timeoutMs: 390_000 } } });
    await policy.update({ methods: { close: { timeoutMs: 5 } } });
    await until(async () => (await both()) === '3 4');
    assert.equal(await both(withOptions(client, { timeoutMs: 490_000 })), '5 5');
    const { value } = await policy.update({ methods: { echo: { timeoutMs: null }, close: null } });
    assert.deepEqual(value, { timeoutMs: 290_000, hasSecretKey: false });
    await until(async () => (await both()) === '3 3');
  });

  it('are refused for a method that the service lacks', async () => {
    await assert.rejects(
      labPair({}, { methods: { ecoh: {} } }),
      /no method "ecoh"\. Did you mean "echo"/,
    );
  });
});

describe("a layout's protocol", () => {
  it('is what the client sends, unless it is given another', async () => {
    const registry = memoryRegistry();
    const proxy = await startFaultProxy((await serveLab()).port);
    const lease = await acquireRegistry(registry, { logger: recordingLogger() });
    defer(() => lease.release());
    for (const path of ['/lab', '/lab/one']) await lease.store.create(path, Buffer.alloc(0));
    const kind = { protocol: 'compact', read: () => ({ host: '127.0.0.1', port: proxy.port }) };
    const firstBytes = [];
    proxy.observers.add(
      (chunk, direction) => direction === 'requests' && firstBytes.push(chunk[0]),
    );
    for (const protocol of [undefined, 'binary']) {
      await (await labClient({ registry, layout: { kind, path: '/lab' }, protocol })).whoami();
    }
    assert.deepEqual(firstBytes, [0x82, 0x80]);
  });
});
