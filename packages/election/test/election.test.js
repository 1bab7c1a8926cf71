import assert from 'node:assert/strict';
import { once } from 'node:events';
import { joinElection, listElections } from 'thriftkeeper/election';
import { StoreError } from '../../store/dist/internal.js';
import { defer, until } from '../../../test/kit/index.js';
import { Candidacy } from '../dist/candidacy/candidacy.js';
import { newTree } from './fixtures.js';

const FOLDER = '/thriftkeeper/elections/e';

describe('an election', () => {
  let connect;
  beforeEach(() => (connect = newTree()));

  async function join(id, options, session) {
    const { store, registry, logger } = session ?? (await connect());
    const election = await joinElection('e', { registry, logger, id, ...options });
    defer(() => election.close());
    return Object.assign(election, { store, registry });
  }
  const queue = async ({ registry }) =>
    (await listElections({ registry }))[0].candidates.map(({ id }) => id).join();

  it('has one master among candidates that join together, and all agree on who', async () => {
    const all = await Promise.all([...'abcde'].map((id) => join(id)));
    const masters = all.filter((election) => election.isMaster());
    assert.equal(masters.length, 1);
    const [{ id, term }] = masters;
    for (const election of all)
      assert.deepEqual(await election.master(), { id, token: term.token });
  });

  it('tells a lone candidate that it is elected, after it has had time to listen', async () => {
    const election = await join('a');
    assert.equal(election.isMaster(), true);
    assert.deepEqual(await once(election, 'elected'), [election.term]);
  });

  it('ends a term before the next begins on close(), with a larger token', async () => {
    const first = await join('a');
    const [term] = await once(first, 'elected');
    const second = await join('b');
    const events = [];
    first.on('deposed', (ended) => events.push(['deposed', ended, ended.signal.aborted]));
    second.on('elected', () => events.push(['elected', first.isMaster()]));
    await Promise.all([once(second, 'elected'), first.close()]);
    assert.deepEqual(events, [
      ['deposed', term, true],
      ['elected', false],
    ]);
    assert.ok(second.term.token > term.token);
  });

  it('has each candidate watch only its predecessor', async () => {
    const [, middle] = [await join('a'), await join('b')];
    const session = await connect();
    const { store } = session;
    const watched = [];
    for (const method of ['watchNode', 'watchChildren']) {
      const watch = store[method].bind(store);
      store[method] = (path, listener) => (watched.push(path), watch(path, listener));
    }
    const last = await join('c', {}, session);
    const [a, b] = (await store.children(FOLDER)).map((name) => `${FOLDER}/${name}`);
    await middle.close();
    await until(() => watched.length > 1);
    assert.deepEqual([watched, last.isMaster()], [[b, a], false]);
  });

  it('puts a master whose session expired at the end of the queue', async () => {
    const [first, second] = [await join('a'), await join('b')];
    first.store.expire();
    assert.equal(first.isMaster(), false);
    first.store.reconnect();
    await until(async () => second.isMaster() && (await queue(second)) === 'b,a');
  });

  it('keeps the term through a short outage', async () => {
    const election = await join('a');
    const { term } = election;
    election.store.disconnect();
    assert.equal(election.term, term);
    election.store.reconnect();
    assert.deepEqual([await queue(election), election.term], ['a', term]);
  });

  it('ends the term by itself in a long outage, and begins another after it', async () => {
    const election = await join('a', {}, await connect({ sessionTimeoutMs: 300 }));
    const { token, signal } = await until(() => election.term);
    election.store.disconnect();
    await once(signal, 'abort');
    assert.match(signal.reason.message, /confirmed no heartbeat/);
    election.store.reconnect();
    await until(() => election.term?.token > token);
  });

  it('has no term from the instant that its clock passes the lease, before any timer', async () => {
    const { store, logger } = await connect();
    let now = 0;
    const options = { folder: FOLDER, id: 'a', title: 'e', onElected() {}, clocks: [() => now] };
    const candidacy = new Candidacy({ store, logger, ...options });
    defer(() => candidacy.leave());
    await candidacy.enter();
    now = 6666;
    assert.ok(candidacy.term);
    now = 6667;
    assert.equal(candidacy.term, undefined);
  });

  it('deposes a master whose node was deleted by hand, at its next heartbeat', async () => {
    const election = await join('a', {}, await connect({ sessionTimeoutMs: 1500 }));
    const { token, signal } = await until(() => election.term);
    await election.store.delete(`${FOLDER}/${await election.store.children(FOLDER)}`);
    await until(() => election.term?.token > token);
    assert.equal(signal.aborted, true);
  });

  it('is held under a root or at a path, whose data and other children it leaves alone', async () => {
    const { store, registry } = await join('a', { root: '/ours/' });
    assert.equal((await listElections({ registry, root: '/ours' }))[0].master.id, 'a');
    await store.create('/java', Buffer.from('theirs'));
    await store.create('/java/config', Buffer.alloc(0));
    assert.equal((await join('b', { path: '/java' })).isMaster(), true);
    assert.equal(`${(await store.get('/java')).data}`, 'theirs');
    assert.match((await store.children('/java')).join(), /^config,_c_[\w-]{36}-latch-\d{10}$/);
  });

  it('rejects with the cause when the options are wrong or the store refuses', async () => {
    const session = await connect();
    await assert.rejects(joinElection('', { registry: session.registry }), /the name/);
    await assert.rejects(join('a', { path: 'relative' }), /must start with \//);
    session.store.create = () => Promise.reject(new StoreError('NO_AUTH', 'Denied.'));
    await assert.rejects(join('a', {}, session), /Cannot join election "e": Denied/);
  });
});
