import assert from 'node:assert/strict';
import { openAddressBook } from 'thriftkeeper/registry';
import { defer, run, sharedZooKeeper, until } from '../kit/index.js';
import { connectThroughProxy, countReads, memoryAddress } from './fixtures.js';

async function open(registry, options) {
  const book = await openAddressBook({ registry, path: '/server', ...options });
  defer(() => book.close());
  return book;
}

describe('the address book', () => {
  it('shares one read among first look-ups, and answers later ones from its cache', async () => {
    const { registry, link, plain } = await connectThroughProxy();
    await plain.create('/server/demo.Calc:1.0.0/child', '127.0.0.1:80\n', { sequential: true });
    const book = await open(registry);
    const { counts } = countReads(link);
    const lookUp = () => book.getServiceAddress('demo.Calc:1.0.0');
    const found = [...(await Promise.all([lookUp(), lookUp()])), await lookUp()];
    link.refuse();
    assert.deepEqual([...found, await lookUp()], Array(4).fill('127.0.0.1:80'));
    assert.deepEqual(counts, { list: 1, read: 1, exists: 0 });
  });

  it('reports joins and leaves of watched names, and takes turns', async () => {
    const registry = memoryAddress();
    const book = await open(registry, { watch: ['order'], balancer: 'round-robin' });
    const events = [];
    for (const event of ['up', 'down'])
      book.on(event, (...args) => events.push(`${event} ${args}`));
    const servers = await open(registry);
    const first = await servers.register('order', 'a:1');
    await servers.register('order', '[::1]:2');
    await until(() => events.length === 2);
    const picks = await Promise.all([1, 2, 3].map(() => book.getServiceAddress('order')));
    assert.deepEqual(picks, ['[::1]:2', 'a:1', '[::1]:2']);
    await first.close();
    await until(() => events.length === 3);
    assert.deepEqual(await book.getServiceAddresses('order'), ['[::1]:2']);
    await servers.close();
    await until(() => events.length === 4);
    assert.deepEqual(events.slice(0, 2).sort(), ['up order,[::1]:2', 'up order,a:1']);
    assert.deepEqual(events.slice(2), ['down order,a:1', 'down order,[::1]:2']);
    assert.equal(await book.getServiceAddress('order'), null);
  });

  it('refuses bad names and addresses, and use after closing', async () => {
    const book = await open(memoryAddress());
    await assert.rejects(book.getServiceAddress('../x'), /cannot be a name/);
    await assert.rejects(book.register('a', 'host'), /has no port/);
    await assert.rejects(book.register('a', '0.0.0.0:80'), /nobody can connect/);
    await book.close();
    await assert.rejects(book.getServiceAddress('a'), /was closed/);
  });

  it('lets the two HTTP services of the example find each other', async () => {
    const env = { THRIFTKEEPER_REGISTRY: (await sharedZooKeeper()).address };
    const { stdout } = await run(process.execPath, ['examples/address-book/demo.js'], {
      env,
      check: true,
    });
    assert.match(stdout, /"orders":\["teapot"\]/);
    assert.match(stdout, /"buyer":"user-7"/);
  });
});
