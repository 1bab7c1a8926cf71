import assert from 'node:assert/strict';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { UserService } from 'user-service-interface';
import { Fleet } from '../../examples/demo/fleet.js';
import { sendTraffic } from '../../examples/demo/traffic.js';
import { defer, recordingLogger, until } from '../kit/index.js';

describe("the demo's traffic", () => {
  it('goes on through three kinds of failure, until it is stopped', async () => {
    const options = { registry: 'memory:demo-traffic', logger: recordingLogger() };
    const fleet = new Fleet(options);
    defer(() => fleet.close());
    await fleet.join('A');
    const outcomes = new Set();
    const record = (next) => (call) => {
      const result = next(call);
      result.then(
        () => outcomes.add('ok'),
        (error) => outcomes.add(error.code ?? error.name),
      );
      return result;
    };
    const users = await getBalancedClient(UserService, { ...options, interceptors: [record] });
    defer(() => closeClient(users));

    const stop = new AbortController();
    const traffic = sendTraffic(users, stop.signal);
    await until(() => outcomes.size >= 4).finally(() => stop.abort());
    await traffic;
    assert.deepEqual([...outcomes].sort(), ['DEADLINE_EXCEEDED', 'INTERNAL', 'UserNotFound', 'ok']);
  });
});
