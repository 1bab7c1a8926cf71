import assert from 'node:assert/strict';
import { sharedZooKeeper, until } from '../kit/index.js';
import { tamperWith } from '../kit/zookeeper-tamper.js';
import { connect, connectThroughProxy, countReads, register, watch } from './fixtures.js';

const [LIST, SET_WATCHES_2, ADD_WATCH] = [12, 105, 106];

async function follow(store, path) {
  let latest;
  const handle = store.watchFolder(path, (names) => (latest = names.toSorted().join()));
  await handle.ready;
  const untilNames = (...names) =>
    until(() => latest === names.join(), { what: () => `${names}, not ${latest}` });
  return { untilNames, close: () => handle.close() };
}

describe('a folder that a recursive watch follows', () => {
  it('is right from before it exists until after it is gone, with one listing', async () => {
    const { store, link, plain } = await connectThroughProxy();
    const { counts } = countReads(link);
    const folder = await follow(store, '/a/f');
    for (const name of ['first', 'second']) {
      await plain.create(`/a/f/${name}/grandchild`);
      await folder.untilNames(name);
      for (const path of [`/${name}/grandchild`, `/${name}`, '']) await plain.delete(`/a/f${path}`);
      await folder.untilNames();
    }
    assert.deepEqual(counts, { list: 1, read: 0, exists: 0 });
  });

  for (const fault of ['a lost connection', 'expiry']) {
    it(`catches up after ${fault}, and is followed again`, async () => {
      const { store, link, plain } = await connectThroughProxy();
      await plain.create('/f/old');
      const folder = await follow(store, '/f');
      link.refuse();
      if (fault === 'expiry') await link.expireSession();
      await plain.delete('/f/old');
      await plain.create('/f/missed');
      link.restore();
      await folder.untilNames('missed');
      const { counts } = countReads(link);
      await plain.create('/f/new');
      await folder.untilNames('missed', 'new');
      assert.equal(counts.list, 0);
    });
  }

  it('misses no change that races with its first listing or with a reconnection', async () => {
    const { store, link, plain } = await connectThroughProxy();
    await plain.create('/f');
    link.delay(3);
    const following = follow(store, '/f');
    const kept = [];
    for (let i = 100; i < 220; i++) {
      await plain.create(`/f/${i}`);
      if (i % 3 === 0) await plain.delete(`/f/${i}`);
      else kept.push(i);
      if (i % 40 === 0) link.cut();
    }
    await (await following).untilNames(...kept);
  });

  for (const order of ['before', 'after']) {
    it(`shares its path with plain watches that were set ${order} it, and leaves them working`, async () => {
      const { store, plain } = await connectThroughProxy();
      await plain.create('/f');
      let data, count;
      const watchPlainly = async () => {
        await store.watchNode('/f', (node) => (data = String(node.data))).ready;
        await store.watchChildren('/f', (names) => (count = names.length)).ready;
      };
      if (order === 'before') await watchPlainly();
      const folder = await follow(store, '/f');
      if (order === 'after') await watchPlainly();
      const names = [];
      for (const name of ['1', '2', '3', '4']) {
        if (name === '3') folder.close();
        await plain.set('/f', name);
        await plain.create(`/f/${name}`);
        names.push(name);
        await until(() => data === name && count === names.length);
        if (name < '3') await folder.untilNames(...names);
      }
    });
  }

  it('backs off when it may no longer list the folder', async () => {
    const listings = [];
    let verdict;
    const relay = await tamperWith(await sharedZooKeeper(), ({ opcode }) => {
      if (opcode === LIST && listings.push(performance.now()) > 1) return { code: -102 };
      return verdict;
    });
    const { store, logger } = await connect(relay.address);
    await follow(store, '/f');
    verdict = { hangUp: true };
    await assert.rejects(store.get('/'), { code: 'DISCONNECTED' });
    verdict = undefined;
    await until(() => listings.length >= 3);
    assert.match(logger.messages('warn').join(), /Cannot watch \/f/);
    // The first pause is 500 ms or more.
    assert.ok(listings[2] - listings[1] > 450);
  });

  it('gets no more events once it is closed, also before its first read', async () => {
    const { store, link, plain } = await connectThroughProxy();
    (await follow(store, '/f')).close();
    const early = store.watchFolder('/g', () => {});
    link.observers.add((chunk) => chunk.includes('/g') && early.close());
    await assert.rejects(early.ready, { code: 'CLOSED' });
    await store.get('/');
    let events = 0;
    link.observers.add((chunk) => chunk.includes('/unheard') && events++);
    await Promise.all([plain.create('/f/unheard'), plain.create('/g/unheard')]);
    await store.get('/');
    assert.equal(events, 0);
  });
});

describe('a ZooKeeper without recursive watches', () => {
  const isNew = (opcode) => opcode === SET_WATCHES_2 || opcode === ADD_WATCH;
  const SERVERS = {
    'refuses an unknown request and hangs up': (opcode) =>
      isNew(opcode) && { code: -6, hangUp: true },
    'hangs up on it without a word': (opcode) => isNew(opcode) && { hangUp: true },
    'ignores it': (opcode) => isNew(opcode) && {},
    'fails on the watch alone': (opcode) => opcode === ADD_WATCH && { code: -5 },
  };

  for (const [behaviour, decide] of Object.entries(SERVERS)) {
    it(`is followed by listings, with no disconnection, if it ${behaviour}`, async () => {
      const zooKeeper = await sharedZooKeeper();
      const opcodes = [];
      const relay = await tamperWith(
        zooKeeper,
        ({ opcode }) => (opcodes.push(opcode), decide(opcode)),
      );
      const [client, server] = [await connect(relay.address), await connect(zooKeeper.address)];
      const watcher = await watch(client);
      const first = await register(server, 1);
      await watcher.untilPorts(1);
      await register(server, 2);
      await watcher.untilPorts(1, 2);
      await first.close();
      await watcher.untilPorts(2);
      assert.deepEqual(client.logger.messages('warn'), []);
      assert.ok(opcodes.filter((opcode) => opcode === LIST).length >= 4);
      assert.ok(opcodes.filter((opcode) => opcode === ADD_WATCH).length <= 1);
    });
  }
});
