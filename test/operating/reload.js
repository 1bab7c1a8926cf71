import assert from 'node:assert/strict';
import { closeClient, instancesOf } from 'thriftkeeper/client';
import { Load } from '../faults/load.js';
import { until } from '../kit/index.js';
import { labClient } from '../kit/lab.js';

const named = (pids) => pids.map((name) => ({ name }));

/**
 * Checks that calls reach all of `pids`, and after `reload` all that it resolves to, and that
 * neither a busy client nor one that starts at any moment loses a call.
 */
export async function assertSpreadAndLossless(registry, pids, reload) {
  const busy = await labClient({ registry });
  await until(() => instancesOf(busy).length === pids.length, { timeoutMs: 30_000 });
  const load = new Load(busy, { perSecond: 200 });
  await load.reaches(...named(pids));

  let reloading = true;
  const newcomers = (async () => {
    do {
      const client = await labClient({ registry });
      await Promise.all([1, 2, 3].map((id) => client.work(id, 50)));
      await closeClient(client);
    } while (reloading);
  })();
  const [successors] = await Promise.all([reload().finally(() => (reloading = false)), newcomers]);

  assert.equal(new Set([...pids, ...successors]).size, 2 * pids.length);
  await load.reaches(...named(successors));
  await load.stop();
  assert.deepEqual(load.failures, []);
}
