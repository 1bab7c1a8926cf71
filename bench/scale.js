// What a client pays for a service with many instances, in a real ZooKeeper.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createConnection } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { closeClient, getBalancedClient } from '../packages/client/dist/index.js';
import { paths } from '../packages/store/dist/internal.js';
import { watchInstances } from '../packages/discovery/dist/internal.js';
import { Bench } from '../gen-nodejs/bench.js';
import { now } from '../test/election/machine-clock.js';
import { cleanUp } from '../test/kit/clean-up.js';
import { defer, sharedZooKeeper, startNode, until } from '../test/kit/index.js';
import { connect, countReads } from '../test/registry/fixtures.js';
import { figure, median, printTable } from './table.js';
import { WORK } from './work.js';

const CHANGES = 15;
const IN_FLIGHT = 64;
const ROUND_MS = 1000;
const IDLE_TIMEOUT_MS = 2000;
/** Longer than a store's spacing of listings, so that one change is measured apart from the last. */
const QUIET_MS = 150;
const PATIENCE = { timeoutMs: 120_000 };

export async function run(sizes = [100, 1000]) {
  const columns = [];
  for (const size of sizes) columns.push(await measure(size).finally(() => cleanUp()));
  const rows = Object.keys(columns[0]).map((name) => ({
    Measure: name,
    ...Object.fromEntries(sizes.map((size, i) => [`${figure(size)} instances`, columns[i][name]])),
  }));
  printTable('One client of a large service', rows);
}

async function measure(size) {
  const world = await startWorld(size);
  return {
    ...(await burst(world, size)),
    ...(await storedBytes(world)),
    ...(await singleChanges(world, size)),
    ...(await calls(world)),
    ...(await bareSockets(world, size)),
  };
}

/** One process with `size` servers, none of them listed yet, and a client behind a counting proxy. */
async function startWorld(size) {
  const zooKeeper = await sharedZooKeeper();
  const servers = startNode(new URL('scale-servers.js', import.meta.url), [
    zooKeeper.address,
    size,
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
    const { began } = await ask({ serving, count });
    await until(() => seen.count === expected, PATIENCE);
    await delay(QUIET_MS);
    return { ...counts, updates: seen.updates, ms: seen.at - began };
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
      [`${name}: ms until seen (median, worst)`]: `${figure(median(all('ms')))}, ${worst('ms')}`,
    };
  };
  return { ...summary('One join', joins), ...summary('One leave', leaves) };
}

/** The median rate and CPU time of `work`, after rounds that open connections and warm the code. */
async function load(work) {
  async function round() {
    const [start, cpuBefore] = [now(), process.cpuUsage()];
    let count = 0;
    const caller = async () => {
      while (now() < start + ROUND_MS) await work(count++);
    };
    await Promise.all(Array.from({ length: IN_FLIGHT }, caller));
    const { user, system } = process.cpuUsage(cpuBefore);
    return { rate: (count * 1000) / (now() - start), cpu: (user + system) / count };
  }
  await round();
  await round();
  const rounds = [await round(), await round(), await round()];
  const middle = (key) => figure(median(rounds.map((result) => result[key])));
  return { rate: middle('rate'), cpu: middle('cpu') };
}

async function calls({ client, connections }) {
  const { call, check } = WORK.getUser;
  await until(async () => (await connections()) === 0, PATIENCE);
  await call(client, 0);
  const afterOne = await connections();
  const { rate, cpu } = await load(async (n) => assert.ok(check(await call(client, n), n)));
  const [underLoad, idleSince] = [await connections(), now()];
  await until(async () => (await connections()) === 0, { ...PATIENCE, intervalMs: 100 });
  return {
    'Connections after one call': afterOne,
    'Connections under load': figure(underLoad),
    [`ms until all are closed, with idleTimeoutMs ${IDLE_TIMEOUT_MS}`]: figure(now() - idleSince),
    [`Calls a second, ${IN_FLIGHT} in flight`]: rate,
    "µs of the client's CPU for each call": cpu,
  };
}

/** What as many sockets cost Node and the kernel alone: one byte there and back on a random one. */
async function bareSockets({ echoPort }, size) {
  const [byte, buffer] = [Buffer.alloc(1), Buffer.alloc(IN_FLIGHT)];
  const exchanges = [];
  while (exchanges.length < size) {
    const waiting = [];
    const callback = (length) => waiting.splice(0, length).forEach((resolve) => resolve());
    const onread = { buffer, callback };
    const socket = createConnection({ host: '127.0.0.1', port: echoPort, noDelay: true, onread });
    defer(() => socket.destroy());
    await once(socket, 'connect');
    exchanges.push((resolve) => (waiting.push(resolve), socket.write(byte)));
  }
  const { cpu } = await load(() => new Promise(exchanges[Math.floor(Math.random() * size)]));
  return { 'µs for each exchange on as many bare sockets': cpu };
}
