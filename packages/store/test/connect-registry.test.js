import assert from 'node:assert/strict';
import fc from 'fast-check';
import { connectRegistry } from 'thriftkeeper/registry';
import {
  acquireRegistry,
  decodeName,
  encodeName,
  MemoryStore,
  parseRegistryAddress,
  pathProblem,
} from '../dist/internal.js';

const options = { logger: console };

describe('registry addresses', () => {
  it('are the same for every spelling of one ensemble', () => {
    const { address, ensemble } = parseRegistryAddress(' ZK2 , [::1]:2182,zk2:2181, /prod/ \n');
    assert.equal(address, '[::1]:2182,zk2:2181/prod');
    assert.deepEqual(ensemble.servers[1], { host: '::1', port: 2182 });
  });

  it('are refused with the cause', () => {
    for (const [text, cause] of [
      ['zk:99999', /from 1 to 65535/],
      ['', /names no server/],
      ['2181', /lacks a host/],
      ['zookeeper://zk', /leave out the scheme/],
      ['a:1/prod,b:1/prod', /chroot once/],
      ['memory', /memory:NAME/],
    ]) {
      assert.throws(() => parseRegistryAddress(text), cause);
    }
  });
});

describe('connections', () => {
  it('are shared by the users of one address, and close with the last', async () => {
    const first = await acquireRegistry('memory:shared', options);
    const second = await acquireRegistry(' memory:shared', options);
    assert.equal(first.store, second.store);
    await Promise.all([first.release(), first.release()]);
    assert.equal(second.store.state, 'connected');
    await second.release();
    assert.equal(second.store.state, 'closed');
  });

  it("take over a user's store, which outlives close() while it is in use", async () => {
    const registry = await connectRegistry(new MemoryStore('own'));
    const lease = await acquireRegistry(registry, options);
    await registry.close();
    assert.equal(registry.state, 'connected');
    await assert.rejects(acquireRegistry(registry, options), /was closed/);
    await lease.release();
    assert.equal(registry.state, 'closed');
  });

  it('name a wrong option', async () => {
    await assert.rejects(connectRegistry('memory:a', { sessionTimeout: 1 }), /sessionTimeoutMs/);
    await assert.rejects(connectRegistry('memory:a', { auth: 'ops' }), /user:password/);
    await assert.rejects(connectRegistry({ address: 'zk' }), /an address or a Store/);
  });
});

describe('node names', () => {
  it('carry any text as one valid name', () => {
    const roundTrip = fc.property(fc.string({ unit: 'binary' }), (text) => {
      const name = encodeName(text);
      assert.deepEqual([pathProblem(`/a/${name}`), name.includes('/')], [undefined, false]);
      assert.equal(decodeName(name), text);
    });
    fc.assert(roundTrip, { seed: 1, examples: [[''], ['.'], ['..'], ['%'], ['a/😀%41']] });
  });
});
