import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { createRequire } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { withOptions } from 'thriftkeeper/client';
import { detached } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { defer, fromRoot, recordingLogger, until } from '../kit/index.js';
import { failureOf, heldHandler, labPair, serveLab } from '../kit/lab.js';

/** A caller, a middle server whose `whoami` is `handler(next, context)`, and a last that holds calls. */
async function chain(propagate, handler, options) {
  const held = heldHandler();
  const last = await labPair({ handlers: { whoami: held } });
  const whoami = (context) => handler(last.client, context);
  const { client } = await labPair({ propagate, handlers: { whoami }, ...options });
  /** Makes a call, and resolves to the context that the last server gets. */
  async function reach(callOptions = {}) {
    const answer = withOptions(client, callOptions).whoami();
    await until(() => held.calls.length > 0);
    const [{ context, resolve }] = held.calls.splice(0);
    resolve('last');
    await answer;
    return context;
  }
  return { client, held, last, reach };
}

const leftMs = ({ deadline }) => deadline - Date.now();
const METADATA = { tenant: 'acme', token: 'secret' };

describe('propagate', () => {
  it('passes on the deadline, the trace and the named metadata, across awaits', async () => {
    let traceId;
    const { reach } = await chain({ metadata: ['tenant', 'absent'] }, async (next, context) => {
      traceId = context.traceId;
      await nextTurn();
      return next.whoami();
    });
    const context = await reach({ timeoutMs: 4000, metadata: METADATA });
    assert.ok(leftMs(context) <= 4000);
    assert.equal(context.traceId, traceId);
    assert.deepEqual(context.metadata, { tenant: 'acme' });
  });

  it('passes on no metadata with `true`, and nothing at all when it is off', async () => {
    const options = { timeoutMs: 4000, metadata: METADATA };
    const on = await (await chain(true, (next) => next.whoami())).reach(options);
    assert.deepEqual([leftMs(on) <= 4000, on.metadata], [true, {}]);
    const off = await (await chain(undefined, (next) => next.whoami())).reach(options);
    assert.deepEqual([leftMs(off) > 4000, off.metadata], [true, {}]);
  });

  it('passes on a cancellation', async () => {
    const { client, held } = await chain(true, (next) => next.whoami());
    const abort = new AbortController();
    const failure = failureOf(withOptions(client, { signal: abort.signal }).whoami());
    await until(() => held.calls.length > 0);
    abort.abort();
    assert.equal((await failure).code, 'CANCELLED');
    await until(() => held.calls[0].context.signal.aborted);
  });

  it("lets a call's own metadata and shorter timeout win, and counts an interceptor's entry", async () => {
    const addUser = (next) => (call) =>
      next({ ...call, metadata: { ...call.metadata, user: 'u' } });
    const { reach } = await chain(
      { metadata: ['tenant', 'user'] },
      (next) => withOptions(next, { timeoutMs: 3000, metadata: { tenant: 'own' } }).whoami(),
      { interceptors: [addUser] },
    );
    const context = await reach({ timeoutMs: 9000, metadata: METADATA });
    assert.ok(leftMs(context) <= 3000);
    assert.deepEqual(context.metadata, { tenant: 'own', user: 'u' });
  });

  it('keeps concurrent calls apart, also those that waited in the queue', async () => {
    const last = await labPair({ handlers: { whoami: ({ metadata }) => metadata.tenant ?? '' } });
    const { client } = await labPair({
      propagate: { metadata: ['tenant'] },
      maxConcurrency: 2,
      handlers: { whoami: () => nextTurn().then(() => last.client.whoami()) },
    });
    const tenants = ['a', '', 'b', 'c', '', 'd', '', 'e'];
    const ask = (tenant) => withOptions(client, tenant ? { metadata: { tenant } } : {}).whoami();
    assert.deepEqual(await Promise.all(tenants.map(ask)), tenants);
  });

  it('passes on nothing from `detached`, unless the call names its parent', async () => {
    const options = { timeoutMs: 4000, metadata: METADATA };
    const propagate = { metadata: ['tenant'] };
    const free = await chain(propagate, (next) => detached(() => nextTurn().then(next.whoami)));
    const context = await free.reach(options);
    assert.deepEqual([leftMs(context) > 4000, context.metadata], [true, {}]);

    const bound = await chain(propagate, (next, parent) =>
      detached(() => withOptions(next, { parent }).whoami()),
    );
    assert.deepEqual((await bound.reach(options)).metadata, { tenant: 'acme' });
  });

  it('reaches a client of another copy of the package', async () => {
    const copy = createRequire(import.meta.url)(fromRoot('dist/client.js'));
    assert.notEqual(copy.withOptions, withOptions);
    const { address } = await serveLab({ handlers: { whoami: ({ metadata }) => metadata.tenant } });
    const next = await copy.getBalancedClient(Lab, {
      addresses: [address],
      transport: 'header',
      logger: recordingLogger(),
    });
    defer(() => copy.closeClient(next));
    const { client } = await labPair({
      propagate: { metadata: ['tenant'] },
      handlers: { whoami: () => next.whoami() },
    });
    assert.equal(await withOptions(client, { metadata: METADATA }).whoami(), 'acme');
  });

  it('refuses what it cannot use', async () => {
    await assert.rejects(serveLab({ propagate: { metadata: ['tk-key'] } }), /"tk-" is reserved/);
    await assert.rejects(serveLab({ propagate: { metdata: [] } }), /metdata/);
    assert.throws(() => detached(Promise.resolve()), /takes a function/);
  });
});

describe("a handler's enterWith", () => {
  for (const [when, options] of Object.entries({
    'by default': {},
    queued: { maxConcurrency: 1 },
  })) {
    it(`does not reach the next call on the connection: ${when}`, async () => {
      const storage = new AsyncLocalStorage();
      defer(() => storage.disable());
      function echo(text) {
        const found = storage.getStore() ?? 'nobody';
        storage.enterWith(text);
        return text === 'sync' ? found : nextTurn().then(() => `${found}, ${storage.getStore()}`);
      }
      const { client } = await labPair({ handlers: { echo }, ...options });
      const answers = [await client.echo('sync'), await client.echo('a')];
      answers.push(...(await Promise.all(['b', 'sync', 'c'].map((text) => client.echo(text)))));
      assert.deepEqual(answers, ['nobody', 'nobody, a', 'nobody, b', 'nobody', 'nobody, c']);
    });
  }
});
