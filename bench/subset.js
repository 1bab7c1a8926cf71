// What `subset` does to the cost of a call, and how evenly it spreads the load.
import assert from 'node:assert/strict';
import { closeClient, getBalancedClient } from '../packages/client/dist/index.js';
import { aperture, rendezvous } from '../packages/client/dist/routing/subset/aperture.js';
import { Bench } from '../gen-nodejs/bench.js';
import { cleanUp } from '../test/kit/clean-up.js';
import { defer, recordingLogger } from '../test/kit/index.js';
import { startWorld } from './scale-changes.js';
import { figure, median, printTable } from './table.js';
import { WORK } from './work.js';

const SIZE = 20;
const IN_FLIGHT = 64;
const WARM_UP_MS = 1500;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export async function run(timing) {
  printTable(`getUser, ${IN_FLIGHT} in flight`, await costs(timing).finally(() => cleanUp()));
  const shapes = [
    [100, 30],
    [1000, 100],
    [1000, 1000],
  ];
  printTable(`The least and most load on a server, with subset: ${SIZE}`, shapes.map(spread));
}

async function round(client, ms) {
  const { call, check } = WORK.getUser;
  const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
  let count = 0;
  const caller = async () => {
    while (performance.now() < start + ms) {
      const n = count++;
      assert.ok(check(await call(client, n), n));
    }
  };
  await Promise.all(times(IN_FLIGHT, caller));
  const { user, system } = process.cpuUsage(cpuBefore);
  return { rate: (count * 1000) / (performance.now() - start), cpu: (user + system) / count };
}

async function costs({ rounds, ms }) {
  const [small, large] = await Promise.all(
    [SIZE, 1000].map(async (size) => {
      const world = await startWorld(size, size);
      await world.change(true, size, size);
      return world;
    }),
  );
  const rows = [
    [`${SIZE} instances`, small],
    [`1,000 instances, subset: ${SIZE}`, large, SIZE],
    ['1,000 instances', large],
  ];
  const clients = [];
  for (const [, { link, connections }, subset] of rows) {
    const options = { registry: link.address, subset, logger: recordingLogger() };
    const client = await getBalancedClient(Bench, options);
    defer(() => closeClient(client));
    const before = await connections();
    await round(client, WARM_UP_MS);
    clients.push({ client, opened: (await connections()) - before, results: [] });
  }
  for (let turn = 0; turn < rounds; turn++) {
    for (const { client, results } of clients) results.push(await round(client, ms));
  }
  return clients.map(({ opened, results }, index) => ({
    '': rows[index][0],
    Connections: figure(opened),
    'Calls/s': figure(median(results.map(({ rate }) => rate))),
    'Client CPU, µs': figure(median(results.map(({ cpu }) => cpu))),
    'CPU, beside the first row': `${figure(median(results.map(({ cpu }, n) => cpu / clients[0].results[n].cpu)))}x`,
  }));
}

/** Worked out from each client's shares, for clients that call equally often. */
function spread([servers, count]) {
  const all = times(servers, (n) => ({ address: `127.0.0.1:${10_000 + n}`, weight: 100 }));
  function range(sharesOf) {
    const loads = new Map(all.map((server) => [server, 0]));
    for (const shares of times(count, sharesOf)) {
      const total = [...shares.values()].reduce((a, b) => a + b);
      for (const [server, share] of shares) loads.set(server, loads.get(server) + share / total);
    }
    const percent = (pick) => Math.round((100 * pick(...loads.values()) * servers) / count);
    return `${percent(Math.min)}% to ${percent(Math.max)}%`;
  }
  return {
    'Servers, clients': `${figure(servers)}, ${figure(count)}`,
    'With ranks': range((rank) => aperture(all, SIZE, 'bench', { rank, count })),
    'Rendezvous hashing': range((n) => rendezvous(all, SIZE, `client${n}`)),
  };
}
