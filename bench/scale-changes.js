// What a client pays to follow a service with many instances, in a real ZooKeeper.
import { setTimeout as delay } from 'node:timers/promises';
import { closeClient, getBalancedClient } from '../packages/client/dist/index.js';
import { paths } from '../packages/store/dist/internal.js';
import { watchInstances } from '../packages/discovery/dist/internal.js';
import { Bench } from '../gen-nodejs/bench.js';
import { now } from '../test/election/machine-clock.js';
import { defer, sharedZooKeeper, startNode, until } from '../test/kit/index.js';
import { connect, countReads } from '../test/registry/fixtures.js';
import { figure, median } from './table.js';

const CHANGES = 15;
/** Longer than a store's spacing of updates, so that one change is measured apart from the last. */
const QUIET_MS = 150;
export const IDLE_TIMEOUT_MS = 2000;
export const PATIENCE = { timeoutMs: 120_000 };

/** Lists all instances of a new world, and then has one of them leave and join. */
export async function measureChanges(world, size) {
  return {
    ...(await burst(world, size)),
    ...(await storedBytes(world)),
    ...(await singleChanges(world, size)),
  };
}

/**
 * One process with `size` instances, none of them listed yet, and a client behind a counting proxy.
 * Only `listening` of them are servers. The others are nodes, and must not be called.
 */
export async function startWorld(size, listening) {
  const zooKeeper = await sharedZooKeeper();
  const servers = startNode(new URL('scale-servers.js', import.meta.url), [
    zooKeeper.address,
    size,
    listening,
  ]);
  const ask = (message) => (servers.send(message), servers.waitForMessage(undefined, PATIENCE));
  const { echoPort } = await servers.waitForMessage(undefined, PATIENCE);

  const link = await zooKeeper.link();
  const { registry, lease, store, logger } = await connect(link.address);
  const pool = { idleTimeoutMs: IDLE_TIMEOUT_MS };
  const client = await getBalancedClient(Bench, { registry, logger, pool });
  defer(() => closeClient(client));
  // It shares the client's list and hears after it, so its times include the client's own work.
  const seen = { count: 0, at: 0, updates: 0 };
  const onList = ({ length }) =>
    Object.assign(seen, { count: length, at: now(), updates: seen.updates + 1 });
  const watch = await watchInstances(lease, { group: 'default', service: 'Bench' }, onList, logger);
  defer(() => watch.close());
  await delay(QUIET_MS);
  const { counts, reset } = countReads(link);

  /** Lists or unlists the first `count` servers, and waits until the client knows of `expected`. */
  async function change(serving, count, expected) {
    reset();
    seen.updates = 0;
    const bytesBefore = link.bytes.replies;
    const { began } = await ask({ serving, count });
    await until(() => seen.count === expected, PATIENCE);
    await delay(QUIET_MS);
    const bytes = link.bytes.replies - bytesBefore;
    return { ...counts, bytes, updates: seen.updates, ms: seen.at - began };
  }
  const connections = async () => (await ask({})).connections;
  return { client, link, store, change, connections, echoPort };
}

async function burst({ change, connections }, size) {
  const { list, read, updates, ms } = await change(true, size, size);
  return {
    'All join at once: listings': list,
    'All join at once: reads': figure(read),
    "All join at once: updates of the client's list": updates,
    'All join at once: ms until all are seen': figure(ms),
    'Connections before the first call': await connections(),
  };
}

async function storedBytes({ link, store }) {
  // The least of three leaves out a heartbeat's reply.
  async function replyBytes(request) {
    const sizes = [];
    while (sizes.length < 3) {
      const before = link.bytes.replies;
      await request();
      sizes.push(link.bytes.replies - before);
    }
    return Math.min(...sizes).toLocaleString('en');
  }
  const folder = paths.providers('default', 'Bench');
  const node = `${folder}/${(await store.children(folder))[0]}`;
  return {
    'Bytes of a listing, on the wire': await replyBytes(() => store.children(folder)),
    'Bytes of a node, on the wire': await replyBytes(() => store.get(node)),
    "Bytes of a node's data": (await store.get(node)).data.length,
  };
}

async function singleChanges({ change }, size) {
  const [leaves, joins] = [[], []];
  while (joins.length < CHANGES) {
    leaves.push(await change(false, 1, size - 1));
    joins.push(await change(true, 1, size));
  }
  const summary = (name, results) => {
    const all = (key) => results.map((result) => result[key]);
    const worst = (key) => figure(Math.max(...all(key)));
    return {
      [`${name}: listings, reads (worst)`]: `${worst('list')}, ${worst('read')}`,
      [`${name}: bytes from ZooKeeper (median)`]: figure(median(all('bytes'))),
      [`${name}: ms until seen (median, worst)`]: `${figure(median(all('ms')))}, ${worst('ms')}`,
    };
  };
  return { ...summary('One join', joins), ...summary('One leave', leaves) };
}
