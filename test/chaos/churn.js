import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { SESSION_TIMEOUT_MS } from '../faults/world.js';
import { startNode } from '../kit/index.js';

const PATIENCE = { timeoutMs: 60_000 };

async function watchesIn({ members }) {
  let total = 0;
  for (const { port } of members) {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    socket.write('mntr');
    total += Number(/zk_watch_count\s+(\d+)/.exec(await text(socket))[1]);
  }
  return total;
}

/**
 * One client and one server live through `minutes` in which the other servers are replaced, by
 * drain or by kill -9. Resolves to what they held after the first fifth of that time and at its end.
 */
export async function churn(world, random, minutes) {
  const args = [world.clientLinks.address, SESSION_TIMEOUT_MS];
  const client = startNode('test/chaos/churn-client.js', args);
  const ask = (...message) => (client.send(message), client.waitForMessage(undefined, PATIENCE));
  await client.waitForMessage(undefined, PATIENCE);
  const [survivor] = world.servers;
  const figures = { calls: 0, failed: 0, replaced: 0 };

  async function phase(ms) {
    await ask('start');
    for (const end = performance.now() + ms; performance.now() < end; figures.replaced++) {
      await world.leave(world.servers[1], random() < 0.5 ? 'SIGTERM' : 'SIGKILL');
      await ask('reach', (await world.join()).name);
    }
    const { calls, failed } = await ask('stop');
    figures.calls += calls;
    figures.failed += failed;
    world.takeRuns();
    await world.lists(3);
    // The last instance that was killed is dropped with the next ping.
    await delay(3000);
    return {
      ...(await ask('footprint')),
      serverMb: (await survivor.footprint()).heapMb,
      watches: await watchesIn(world.ensemble),
    };
  }

  const before = await phase(minutes * 12_000);
  const after = await phase(minutes * 48_000);
  await client.stop();
  const slack = { heapMb: 2, serverMb: 2, sockets: 4, timers: 8, watches: 0 };
  const change = (key, digits) => `${before[key].toFixed(digits)} to ${after[key].toFixed(digits)}`;
  for (const key in slack)
    assert.ok(after[key] <= before[key] + slack[key], `${key} went from ${change(key)}`);
  assert.equal(figures.failed, 0);
  const note = `${figures.replaced} servers replaced; client heap ${change('heapMb', 1)} MB, server heap ${change('serverMb', 1)} MB, sockets ${change('sockets')}, timers ${change('timers')}, watches ${change('watches')}`;
  return { ...figures, note };
}
