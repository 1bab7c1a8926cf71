import assert from 'node:assert/strict';
import { once } from 'node:events';
import { closeClient, RpcError, withOptions } from 'thriftkeeper/client';
import { implement } from 'thriftkeeper/server';
import { Lab, Refused } from '../../gen-nodejs/lab.js';
import { UserService } from '../../gen-nodejs/user.js';
import { startFaultProxy, until } from '../kit/index.js';
import { failureOf, heldHandler, labClient, labHandlers, labPair, serveLab } from '../kit/lab.js';

const pick = (object, ...keys) => keys.map((key) => object[key]);

describe('a call', () => {
  for (const transport of ['header', 'framed', 'buffered']) {
    for (const protocol of ['binary', 'compact']) {
      for (const multiplexed of [false, true]) {
        it(`works ${transport}, ${protocol}, ${multiplexed ? 'multiplexed' : 'plain'}`, async () => {
          const notes = [];
          const echo = (text) =>
            text === 'no' ? Promise.reject(new Refused({ reason: 'é' })) : text;
          const { address } = await serveLab({
            handlers: { echo, note: (text) => void notes.push(text) },
          });
          const client = await labClient({
            addresses: [address],
            transport,
            protocol,
            multiplexed,
          });
          const texts = Array.from({ length: 50 }, (_, i) => '☃'.repeat(i * i * 20));
          assert.deepEqual(await Promise.all(texts.map((text) => client.echo(text))), texts);
          const refused = await failureOf(client.echo('no'));
          assert.ok(refused instanceof Refused);
          assert.equal(refused.reason, 'é');
          assert.equal(await client.note('hi'), undefined);
          assert.equal(await client.close(), undefined);
          await until(() => notes[0] === 'hi');
        });
      }
    }
  }

  it('is made on an object with the methods of the IDL and no other string keys', async () => {
    const { client } = await labPair();
    const keys = [];
    for (const key in client) keys.push(key);
    assert.deepEqual(
      keys,
      Lab.schema.methods.map(({ name }) => name),
    );
    const { echo } = withOptions(client, { timeoutMs: 5000 });
    assert.equal(await echo('detached'), 'detached');
  });

  it('sends the arguments as they were, also while it waits for a connection', async () => {
    const { client } = await labPair({ handlers: { climb: (tree) => tree.children.length } });
    const tree = { children: [] };
    const calls = [1, 2, 3].map(() => tree.children.push({}) && client.climb(tree));
    assert.deepEqual(await Promise.all(calls), [1, 2, 3]);
  });

  it('keeps large messages intact while their buffers are reused, also behind a stalled link', async () => {
    const texts = [];
    const handlers = { echo: (text) => text, note: (text) => void texts.push(text) };
    const link = await startFaultProxy((await serveLab({ handlers })).port);
    const client = await labClient({ addresses: [`127.0.0.1:${link.port}`], transport: 'header' });
    const large = (n) => String.fromCharCode(65 + n).repeat(300_000);
    const echoAll = (from) => Array.from({ length: 12 }, (_, n) => client.echo(large(from + n)));
    await Promise.all(echoAll(0));

    link.silence();
    // These end at once, while their bytes may still wait in the socket.
    const notes = [20, 21, 22].map((n) => client.note(large(n)));
    const echoes = echoAll(30);
    await Promise.all(notes);
    link.restore();
    assert.ok((await Promise.all(echoes)).every((text, n) => text === large(30 + n)));
    assert.deepEqual(
      texts.map((text, n) => text === large(20 + n)),
      [true, true, true],
    );
  });

  it('refuses a value that does not fit, by its path, and sends nothing', async () => {
    const proxy = await startFaultProxy((await serveLab()).port);
    const client = await labClient({ addresses: [proxy.address] });
    const error = await failureOf(client.climb({ children: [{}, { children: 5 }] }));
    assert.deepEqual(pick(error, 'code', 'executed'), ['INVALID_DATA', 'no']);
    assert.match(error.message, /climb\.tree\.children\[1\]\.children/);
    assert.equal(proxy.accepted, 0);
  });

  it('leaves in one write with the others of its tick, and so do the replies', async () => {
    const proxy = await startFaultProxy(0);
    const handlers = { echo: (text) => (text % 2 ? text : Promise.resolve(text)) };
    const { server, client } = await labPair({ advertise: proxy.address, handlers });
    proxy.targetPort = server.port;
    const burst = () => Promise.all(Array.from({ length: 12 }, (_, i) => client.echo(`${i}`)));
    await burst();
    const chunks = [];
    proxy.observers.add((chunk, direction) => chunks.push(direction));
    // A server that is paused for long in the middle of a burst answers it in two turns.
    await until(async () => {
      chunks.length = 0;
      await burst();
      return chunks.join() === 'requests,replies';
    });
    assert.equal(proxy.accepted, 1);
  });

  for (const [kind, handler] of Object.entries({
    throws: () => assert.fail('the password is hunter2'),
    rejects: () => Promise.reject(new Error('the password is hunter2')),
    'rejects with undefined': () => Promise.reject(undefined),
  })) {
    it(`gets an id, not the text, when its handler ${kind}`, async () => {
      const { client, server } = await labPair({ handlers: { echo: handler } });
      const error = await failureOf(client.echo('x'));
      assert.ok(error instanceof RpcError);
      assert.deepEqual(pick(error, 'code', 'executed', 'service', 'method', 'instance'), [
        'INTERNAL',
        'yes',
        'Lab',
        'echo',
        server.address,
      ]);
      assert.doesNotMatch(error.message, /hunter2/);
      const logged = server.logger.find(new RegExp(/id (\w{32})/.exec(error.message)[1]));
      assert.match(logged.fields.stack, /hunter2[^]*at |undefined/);
      assert.equal(await client.whoami(), 'lab');
    });
  }

  it('gets an error for a wrongly typed result, and the connection lives', async () => {
    const { port } = await serveLab({ handlers: { echo: () => 42 } });
    const proxy = await startFaultProxy(port);
    const client = await labClient({ addresses: [proxy.address] });
    const error = await failureOf(client.echo('x'));
    assert.deepEqual(pick(error, 'code', 'executed'), ['INVALID_DATA', 'yes']);
    assert.equal(await client.whoami(), 'lab');
    assert.equal(proxy.accepted, 1);
  });

  it('goes to the first service with the method, unless it names one', async () => {
    const users = implement(UserService, { getUser: () => ({}), createUser: () => ({}) });
    const labs = ['A', 'B'].map((name) => implement(Lab, labHandlers(name), { name }));
    const addresses = [(await serveLab({ services: [users, ...labs] })).address];
    assert.equal(await (await labClient({ addresses })).whoami(), 'A');
    assert.equal(await (await labClient({ addresses, multiplexed: 'B' })).whoami(), 'B');
    const error = await failureOf((await labClient({ addresses, multiplexed: 'C' })).whoami());
    assert.deepEqual(pick(error, 'code', 'executed'), ['UNKNOWN_METHOD', 'no']);
  });

  it('calls a handler as a method of its object', async () => {
    class Handlers {
      #name = 'private';
      whoami() {
        return this.#name;
      }
    }
    const { whoami, ...rest } = labHandlers('unused');
    const services = [implement(Lab, Object.assign(new Handlers(), rest))];
    assert.notEqual(await (await labPair({ services })).client.whoami(), whoami());
  });

  it('is answered as it finishes, before an earlier one', async () => {
    const echo = heldHandler();
    const { client } = await labPair({ handlers: { echo } });
    const slow = client.echo('slow');
    assert.equal(await client.whoami(), 'lab');
    echo.calls[0].resolve('done');
    assert.equal(await slow, 'done');
  });
});

describe('the context', () => {
  it('has the metadata, the deadline, the peer and a trace id', async () => {
    const echo = heldHandler();
    const { client } = await labPair({ handlers: { echo } }, { app: 'shop' });
    const view = withOptions(withOptions(client, { metadata: { a: '1' } }), {
      metadata: { b: 'é' },
      timeoutMs: 20_000,
    });
    const before = Date.now();
    void view.echo('x').catch(() => {});
    const { context } = await until(() => echo.calls[0]);
    assert.deepEqual(context.metadata, { a: '1', b: 'é' });
    assert.ok(context.deadline >= before + 19_990 && context.deadline <= Date.now() + 20_010);
    assert.deepEqual(pick(context.peer, 'host', 'app'), ['127.0.0.1', 'shop']);
    assert.match(context.traceId, /^[0-9a-f]{32}$/);
    assert.equal(context.signal.aborted, false);
  });

  for (const transport of ['header', 'buffered']) {
    it(`aborts when the caller cancels or times out (${transport})`, async () => {
      const echo = heldHandler();
      const { client } = await labPair({ handlers: { echo } }, { transport });
      const controller = new AbortController();
      const cancelled = failureOf(withOptions(client, { signal: controller.signal }).echo('x'));
      const { signal } = (await until(() => echo.calls[0])).context;
      controller.abort();
      assert.deepEqual(pick(await cancelled, 'code', 'executed'), ['CANCELLED', 'maybe']);
      await until(() => signal.aborted);

      assert.equal(await client.whoami(), 'lab');
      const late = await failureOf(withOptions(client, { timeoutMs: 200 }).echo('x'));
      assert.deepEqual(pick(late, 'code', 'executed'), ['DEADLINE_EXCEEDED', 'maybe']);
      await until(() => echo.calls[1].context.signal.aborted);
      echo.calls[1].resolve('too late');
      assert.equal(await client.whoami(), 'lab');
    });
  }

  it('passes its deadline, cancellation and trace id on through parent', async () => {
    const echo = heldHandler();
    const inner = await labPair({ handlers: { echo } }, { timeoutMs: 60_000 });
    let outerContext;
    const relay = (text, parent) =>
      withOptions(inner.client, { parent: (outerContext = parent) }).echo(text);
    const { client, server } = await labPair({ handlers: { echo: relay } });
    const controller = new AbortController();
    const call = failureOf(withOptions(client, { signal: controller.signal }).echo('x'));
    const { context } = await until(() => echo.calls[0]);
    assert.ok(Math.abs(context.deadline - outerContext.deadline) < 2000);
    assert.equal(context.traceId, outerContext.traceId);
    controller.abort();
    await Promise.all([call, once(context.signal, 'abort')]);
    assert.deepEqual(server.logger.messages('error'), []);
  });

  it('is never made for a call whose signal had aborted', async () => {
    const echo = heldHandler();
    const { client } = await labPair({ handlers: { echo } });
    const error = await failureOf(withOptions(client, { signal: AbortSignal.abort() }).echo('x'));
    assert.deepEqual(pick(error, 'code', 'executed'), ['CANCELLED', 'no']);
    await client.whoami();
    assert.equal(echo.calls.length, 0);
  });
});

describe('interceptors', () => {
  const tag = (mark) => (next) => async (call) =>
    `${await next({ ...call, args: [call.args[0] + mark], metadata: { ...call.metadata, [mark]: call.service } })}${mark.toUpperCase()}`;

  it('wrap a call in order, on both ends', async () => {
    const { client } = await labPair(
      {
        interceptors: [tag('c'), tag('d')],
        handlers: { echo: (text, { metadata }) => `${text}(${Object.keys(metadata).join('')})` },
      },
      { interceptors: [tag('a'), tag('b')] },
    );
    assert.equal(await client.echo('-'), '-abcd(abcd)DCBA');
  });

  it("keep from the handler the metadata that a server's copy leaves out", async () => {
    const strip = (next) => (call) => next({ ...call, metadata: { kept: call.metadata.kept } });
    const whoami = ({ metadata }) => JSON.stringify(metadata);
    const { client } = await labPair({ interceptors: [strip], handlers: { whoami } });
    const view = withOptions(client, { metadata: { kept: 'a', role: 'admin' } });
    assert.equal(await view.whoami(), '{"kept":"a"}');
  });

  it('are told that a spread does not copy a context', async () => {
    const spread = (next) => (call) => next({ ...call, context: { ...call.context, user: 1 } });
    const { server, client } = await labPair({ interceptors: [spread] });
    assert.equal((await failureOf(client.whoami())).code, 'INTERNAL');
    assert.ok(server.logger.find(/A spread does not copy a context/));
  });

  for (const transport of ['header', 'buffered']) {
    it(`refuse a call with a code that reaches the caller (${transport})`, async () => {
      const refuse = () => () => Promise.reject(new RpcError('UNAUTHENTICATED', 'Log in first.'));
      const { client } = await labPair({ interceptors: [refuse] }, { transport });
      const error = await failureOf(client.whoami());
      assert.equal(error.code, 'UNAUTHENTICATED');
      assert.match(error.message, /: Log in first\.$/);
    });
  }
});

describe('closeClient', () => {
  it('lets calls in flight end, and refuses new ones', async () => {
    const echo = heldHandler();
    const { client } = await labPair({ handlers: { echo } });
    const call = client.echo('x');
    const closed = client[Symbol.asyncDispose]();
    assert.deepEqual(pick(await failureOf(client.whoami()), 'code', 'executed'), ['CLOSED', 'no']);
    (await until(() => echo.calls[0])).resolve('done');
    assert.equal(await call, 'done');
    await closed;
  });

  it('fails what outlasts its time, and closes the connections', async () => {
    const echo = heldHandler();
    const proxy = await startFaultProxy((await serveLab({ handlers: { echo } })).port);
    const client = await labClient({ addresses: [proxy.address], transport: 'header' });
    const call = failureOf(client.echo('x'));
    await until(() => echo.calls[0]);
    await closeClient(client, { timeoutMs: 10 });
    assert.deepEqual(pick(await call, 'code', 'executed'), ['CLOSED', 'maybe']);
    echo.calls[0].resolve('');
    await until(() => proxy.connections === 0);
  });

  it('delivers the oneway calls that were made before it', async () => {
    const notes = [];
    const { client } = await labPair({ handlers: { note: (text) => void notes.push(text) } });
    for (let i = 0; i < 100; i++) void client.note(`${i}`);
    await closeClient(client);
    await until(() => notes.length === 100);
  });
});
