import assert from 'node:assert/strict';
import { withOptions } from 'thriftkeeper/client';
import { until } from '../kit/index.js';
import { failureOf, heldHandler, labPair } from '../kit/lab.js';

/** Two hops. `relay` is the first one's handler, and is also given the client of the second. */
async function hops(echo, relay) {
  const inner = await labPair({ handlers: { echo } });
  return labPair({ handlers: { echo: (text, parent) => relay(inner.client, parent, text) } });
}

const passOn = (next, parent, text) => withOptions(next, { parent }).echo(text);

describe('a call with a parent', () => {
  it('carries its own trace id and time, among others on the same connection', async () => {
    const describeCall = (_, { traceId, deadline }) => JSON.stringify({ traceId, deadline });
    const { client } = await hops(describeCall, async (next, parent) =>
      JSON.stringify([describeCall('', parent), await passOn(next, parent, '')]),
    );
    const timeouts = [5000, 90_000, 7000, 400_000, 20_000, 9000];
    const replies = await Promise.all(
      timeouts.map((timeoutMs) => withOptions(client, { timeoutMs }).echo('')),
    );
    const pairs = replies.map((reply) => JSON.parse(reply).map((each) => JSON.parse(each)));
    for (const [outer, inner] of pairs) {
      assert.equal(inner.traceId, outer.traceId);
      assert.ok(inner.deadline < outer.deadline + 1000);
    }
    assert.ok(Math.abs(pairs[0][1].deadline - pairs[0][0].deadline) < 1000);
    assert.equal(new Set(pairs.map(([outer]) => outer.traceId)).size, timeouts.length);
  });

  it('is cancelled with all its siblings, and so is one that is made afterwards', async () => {
    const held = heldHandler();
    let failures;
    const { client } = await hops(held, async (next, parent) => {
      const call = () => failureOf(passOn(next, parent, ''));
      failures = [...(await Promise.all([call(), call(), call()])), await call()];
      return '';
    });
    const controller = new AbortController();
    const outcome = failureOf(withOptions(client, { signal: controller.signal }).echo(''));
    await until(() => held.calls.length === 3);
    controller.abort();
    await outcome;
    await until(() => failures && held.calls.every(({ context }) => context.signal.aborted));
    assert.deepEqual(
      failures.map(({ code, executed }) => `${code} ${executed}`),
      ['CANCELLED maybe', 'CANCELLED maybe', 'CANCELLED maybe', 'CANCELLED no'],
    );
  });

  it("ends at its parent's deadline, which the parent's server does not log as a fault", async () => {
    let ended = 0;
    const { client, server } = await hops(heldHandler(), (next, parent) =>
      passOn(next, parent, '').finally(() => ended++),
    );
    for (let i = 1; i <= 3; i++) {
      const { code } = await failureOf(withOptions(client, { timeoutMs: 200 }).echo(''));
      assert.equal(code, 'DEADLINE_EXCEEDED');
    }
    await until(() => ended > 0);
    assert.deepEqual(server.logger.messages('error'), []);
  });
});
