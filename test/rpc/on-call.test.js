import assert from 'node:assert/strict';
import { closeClient, getBalancedClient, withOptions } from 'thriftkeeper/client';
import { RpcError } from 'thriftkeeper/server';
import { Lab, Refused } from '../../gen-nodejs/lab.js';
import { UserService } from '../../gen-nodejs/user.js';
import { defer, recordingLogger, until } from '../kit/index.js';
import { failureOf, heldHandler, labPair } from '../kit/lab.js';

async function logged(options) {
  const records = [];
  const pair = await labPair(
    { onCall: (record) => records.push(record), ...options },
    { app: 'shop' },
  );
  return { ...pair, records };
}

const brief = ({ method, code, refused, exception }) => [method, code, refused, exception];

describe('onCall', () => {
  it('describes a call in plain data', async () => {
    let traceId;
    const whoami = (context) => (traceId = context.traceId);
    const { client, records } = await logged({ handlers: { whoami } });
    await withOptions(client, { metadata: { tenant: 'acme' } }).whoami();
    const [{ durationMs, peer, ...rest }, ...more] = JSON.parse(JSON.stringify(records));
    const metadata = { tenant: 'acme' };
    assert.deepEqual(rest, {
      service: Lab.name,
      method: 'whoami',
      code: 'OK',
      refused: false,
      traceId,
      metadata,
    });
    assert.deepEqual([peer.host, peer.app, more], ['127.0.0.1', 'shop', []]);
    assert.ok(durationMs > 0);
  });

  it('tells how each call that ran has ended', async () => {
    const { client, records } = await logged({
      handlers: {
        echo: () => Promise.reject(new Refused({ reason: 'no' })),
        whoami: () => 7,
        work: () => Promise.reject(new RpcError('PERMISSION_DENIED', 'Not yours.')),
        note: () => assert.fail('a bug'),
      },
    });
    await failureOf(client.echo(''));
    await failureOf(client.whoami());
    await failureOf(client.work(1, 0));
    await client.note('');
    await until(() => records.length === 4);
    assert.deepEqual(records.map(brief), [
      ['echo', 'OK', false, 'Refused'],
      ['whoami', 'INVALID_DATA', false, undefined],
      ['work', 'PERMISSION_DENIED', false, undefined],
      ['note', 'INTERNAL', false, undefined],
    ]);
    assert.equal(records[2].message, 'Not yours.');
  });

  it('gets the calls that no interceptor sees', async () => {
    const whoami = heldHandler();
    const { client, server, records } = await logged({
      handlers: { whoami },
      maxConcurrency: 1,
      maxQueue: 1,
    });
    const running = client.whoami();
    const abort = new AbortController();
    const waiting = failureOf(withOptions(client, { signal: abort.signal }).echo(''));
    await failureOf(client.work(1, 0));
    abort.abort();
    await waiting;
    await until(() => records.length === 2);
    const stranger = await getBalancedClient(UserService, {
      addresses: [server.address],
      logger: recordingLogger(),
    });
    defer(() => closeClient(stranger));
    await failureOf(stranger.getUser(1));
    whoami.calls[0].resolve('');
    await running;
    assert.deepEqual(records.map(brief), [
      ['work', 'OVERLOADED', true, undefined],
      ['echo', 'CANCELLED', true, undefined],
      ['getUser', 'UNKNOWN_METHOD', true, undefined],
      ['whoami', 'OK', false, undefined],
    ]);
  });

  it('costs no call when it throws or rejects', async () => {
    const onCall = ({ method }) =>
      method === 'echo' ? assert.fail('at once') : Promise.reject(new Error('later'));
    const { client, server } = await labPair({ onCall });
    assert.deepEqual([await client.echo('a'), await client.whoami()], ['a', 'lab']);
    assert.match(
      server.logger.messages('error').join(),
      /onCall threw: at once.*onCall threw: later/,
    );
  });
});
