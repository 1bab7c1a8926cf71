import assert from 'node:assert/strict';
import { instanceNodes, layoutRule, usualDialect } from '../../packages/discovery/dist/internal.js';
import { connect, connectThroughProxy, keep, memoryAddress, record, watch } from './fixtures.js';

const CURATOR =
  '{"name":"calc","id":"a1","address":"127.0.0.1","port":9090,"sslPort":null,"payload":null,"registrationTimeUTC":1700000000000,"serviceType":"DYNAMIC","uriSpec":null}';
const SERVERSET =
  '{"serviceEndpoint":{"host":"127.0.0.1","port":9090},"additionalEndpoints":{},"status":"ALIVE"}';
const KITEX = '{"Weight":10,"Tags":null}';
const curator = (changes) => JSON.stringify({ ...JSON.parse(CURATOR), ...changes });

/** What we write, the nodes that we read as `found`, and those that we skip. */
const LAYOUTS = {
  address: {
    written: [/^node\d{10}$/, '127.0.0.1:9090'],
    nodes: { child0000000001: '127.0.0.1:9090', b: ' my-host : 1\r\n', c: '\ufeff[::1]:2' },
    found: ['127.0.0.1 9090', '::1 2', 'my-host 1'],
    skipped: { empty: '', portless: 'host', range: 'host:99999' },
  },
  'node-name': {
    port: 9090,
    written: [/^1700000000000\d{6}-127\.0\.0\.1$/, ''],
    nodes: { '123456789012345-127.0.0.1': '', '-5-my-host': '', '7-0:0:0:0:0:0:0:1': '' },
    found: ['0:0:0:0:0:0:0:1 9090', '127.0.0.1 9090', 'my-host 9090'],
    skipped: { lock: '' },
  },
  curator: {
    written: [/^a1$/, CURATOR],
    nodes: {
      a1: CURATOR,
      tls: curator({ address: '[::1]', port: null, sslPort: 1, payload: 'text' }),
      up: curator({ port: 2, payload: { metadata: { instance_status: '' } } }),
    },
    found: ['127.0.0.1 2', '127.0.0.1 9090', '::1 1'],
    skipped: {
      empty: '',
      off: curator({ port: 3, enabled: false }),
      out: curator({ port: 4, payload: { metadata: { instance_status: 'OUT_OF_SERVICE' } } }),
    },
  },
  serverset: {
    written: [/^member_\d{10}$/, SERVERSET],
    nodes: { member_0000000007: `${SERVERSET.slice(0, -1)},"shard":0}\n`, vector_0000000001: '{}' },
    found: ['127.0.0.1 9090'],
    skipped: { member_0000000008: SERVERSET.replace('ALIVE', 'STOPPING').replace('9090', '1') },
  },
  kitex: {
    written: [/^127\.0\.0\.1:9090$/, KITEX],
    nodes: { '127.0.0.1:9090': KITEX, '[::1]:1': '{"Weight":0,"Tags":{"a":"b"}}' },
    found: ['127.0.0.1 9090', '::1 1'],
    skipped: { lock: KITEX, 'h:2': 'junk' },
  },
};

describe('layouts', () => {
  for (const [kind, { port, written, nodes, found, skipped }] of Object.entries(LAYOUTS)) {
    const layout = { kind, path: '/services/calc', port };

    it(`writes the exact bytes of ${kind}`, async () => {
      const server = await connectThroughProxy();
      const [, spec] = instanceNodes(record(9090, { id: 'a1' }), [layout], { fixedPort: true });
      await keep(server, spec);
      const name = (await server.plain.children(layout.path)).join();
      assert.match(name, written[0]);
      assert.equal(await server.plain.get(`${layout.path}/${name}`), written[1]);
    });

    it(`reads ${kind}, and logs each skipped sibling once`, async () => {
      const client = await connectThroughProxy();
      for (const [name, data] of Object.entries({ ...nodes, ...skipped })) {
        await client.plain.create(`${layout.path}/${name}`, data);
      }
      const [list] = (await watch(client, layout)).lists;
      assert.deepEqual(list.map(({ host, port }) => `${host} ${port}`).sort(), found);
      assert.ok(list.every(({ weight, protocol }) => weight === 100 && protocol === undefined));
      assert.equal(client.logger.messages('warn').length, Object.keys(skipped).length);
      assert.equal(usualDialect(layout).transport, kind === 'serverset' ? 'framed' : 'buffered');
    });
  }

  it('follows an instance that is taken out of service in place, and put back', async () => {
    const client = await connectThroughProxy();
    await client.plain.create('/calc/a1', CURATOR);
    const watcher = await watch(client, { kind: 'curator', path: '/calc' });
    await client.plain.set('/calc/a1', curator({ enabled: false }));
    await watcher.untilPorts();
    await client.plain.set('/calc/a1', CURATOR);
    await watcher.untilPorts(9090);
  });

  it("reads and writes a layout of the user's own", async () => {
    const kind = {
      read: ({ name, data }) => ({ host: name, port: Number(data) }),
      write: ({ host, port }) => ({ name: host, data: String(port) }),
    };
    const layout = layoutRule.parse({ kind, path: ' /own/ ' });
    const connection = await connect(memoryAddress());
    await keep(connection, instanceNodes(record(7), [layout], { fixedPort: false })[1]);
    assert.deepEqual((await watch(connection, layout)).ports(), [7]);
  });

  it('explains what node-name cannot carry, and a mistyped kind', async () => {
    const layout = { kind: 'node-name', path: '/calc' };
    const announce = (changes, fixedPort) => () =>
      instanceNodes(record(1, changes), [layout], { fixedPort });
    assert.throws(announce({}, false), /carry no port/);
    assert.throws(announce({ host: 'my-host' }, true), /advertise an IP/);
    await assert.rejects(watch(await connect(memoryAddress()), layout), /port: 7911/);
    assert.throws(() => layoutRule.parse({ kind: 'curater', path: '/a' }), /Did you mean/);
  });
});
