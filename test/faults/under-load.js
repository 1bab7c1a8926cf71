import assert from 'node:assert/strict';
import { closeClient } from 'thriftkeeper/client';
import { Load } from './load.js';

const messages = (outcomes) => outcomes.map(({ error }) => error.message);

/** Runs `fault` while calls flow to `servers`. */
export async function underLoad(
  world,
  { client: options, servers = world.servers, ...rate },
  fault,
) {
  const client = await world.client(options);
  world.takeRuns();
  const load = new Load(client, rate);
  try {
    await load.reaches(...servers);
    await fault(load);
  } finally {
    await load.stop();
    await closeClient(client);
  }
  const runs = world.takeRuns();
  const { outcomes, failures } = load;
  const figures = {
    calls: outcomes.length,
    failed: failures.length,
    ranTwice: runs.length - new Set(runs).size,
  };
  if (!options?.idempotent) assert.equal(figures.ranTwice, 0);
  const ran = new Set(runs);
  assert.ok(!failures.some(({ id, error }) => error.executed === 'no' && ran.has(id)));
  return { outcomes, failures, figures };
}

export async function losingNothing(world, options, fault) {
  const { failures, figures } = await underLoad(world, options, fault);
  assert.deepEqual(messages(failures), []);
  return figures;
}
