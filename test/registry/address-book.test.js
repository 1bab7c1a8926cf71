import assert from 'node:assert/strict';
import { openAddressBook } from 'thriftkeeper/registry';
import { defer, recordingLogger, run, sharedZooKeeper, until } from '../kit/index.js';
import { connect, connectThroughProxy, countReads, memoryAddress } from './fixtures.js';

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

  it('picks at random by default, and lists an address that is registered twice once', async () => {
    const book = await open(memoryAddress());
    for (const address of ['a:1', 'b:2', ' b:2 ']) await book.register('order', address);
    assert.deepEqual(await book.getServiceAddresses('order'), ['a:1', 'b:2']);
    const picks = await Promise.all(
      Array.from({ length: 200 }, () => book.getServiceAddress('order')),
    );
    assert.deepEqual(new Set(picks), new Set(['a:1', 'b:2']));
    assert.ok(picks.some((pick, index) => pick === picks[index - 1]));
  });

  it('lists an address that is registered twice until both results are closed', async () => {
    const { registry, store } = await connect(memoryAddress());
    const book = await open(registry);
    const [first, second] = await Promise.all([1, 2].map(() => book.register('order', 'a:1')));
    await first.close();
    await first.close();
    assert.equal((await store.children('/server/order')).length, 1);
    await second.close();
    assert.deepEqual(await store.children('/server/order'), []);
  });

  it('skips a node of many lines with a warning of one', async () => {
    const { registry, store, logger } = await connect(memoryAddress());
    await store.create('/server/order/notes', Buffer.from('a:1\r\nb:2'));
    assert.equal(await (await open(registry, { logger })).getServiceAddress('order'), null);
    assert.match(logger.messages('warn').join(), /^Skipping \S+notes: "a:1 b:2" is not an.*$/);
  });

  it('registers exactly once, and goes on watching, after its session expires', async () => {
    const { registry, link, plain } = await connectThroughProxy();
    const book = await open(registry, { watch: ['order'] });
    await book.register('user', 'a:1');
    await link.expireSession();
    await plain.create('/server/order/child', 'b:2', { sequential: true });
    await until(async () => (await book.getServiceAddress('order')) === 'b:2');
    await until(async () => (await plain.children('/server/user')).length > 0);
    assert.deepEqual(await plain.children('/server/user'), ['node0000000001']);
  });

  it('logs a listener that throws, and loses neither a look-up nor another event', async () => {
    const logger = recordingLogger();
    const book = await open(memoryAddress(), { logger });
    for (const address of ['a:1', 'b:2']) await book.register('order', address);
    const seen = [];
    book.on('up', () => assert.fail('a faulty listener'));
    book.on('up', (name, address) => seen.push(address));
    assert.deepEqual(await book.getServiceAddresses('order'), ['a:1', 'b:2']);
    assert.deepEqual(seen, ['a:1', 'b:2']);
    assert.match(logger.messages('error').join(), /"up".*a faulty listener/);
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
