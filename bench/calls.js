// Whole calls, ours beside the peers'. Each figure and ratio is the median of rounds that take turns.
import { cleanUp } from '../test/kit/clean-up.js';
import { CONTENDERS } from './contenders.js';
import { figure, median, printTable } from './table.js';

const OURS = 'Thriftkeeper';
const NODE_PEERS = ['thrift', 'thrift + generic-pool', 'grpc-js', 'Fastify + undici'];
const EVERYONE = [OURS, ...NODE_PEERS, 'Raw sockets'];

/** The first of `who` is what the ratios are of. */
export const CASES = {
  many: {
    title: 'getUser, 64 in flight',
    work: 'getUser',
    inFlight: 64,
    who: [...EVERYONE, 'Java', 'Thriftkeeper with apacheService'],
  },
  one: { title: 'getUser, 1 in flight', work: 'getUser', inFlight: 1, who: [...EVERYONE, 'Java'] },
  list: {
    title: '100 users, 16 in flight',
    work: 'listUsers',
    inFlight: 16,
    who: [OURS, ...NODE_PEERS, 'Java'],
  },
  '1kb': { title: '1 KB echo, 64 in flight', work: 'echo1K', inFlight: 64, who: EVERYONE },
  '1mb': { title: '1 MB echo, 4 in flight', work: 'echo1M', inFlight: 4, who: EVERYONE },
  '1mb-held': {
    title: '1 MB echo, 4 in flight, in processes that hold 250,000 objects (10 MB)',
    work: 'echo1M',
    inFlight: 4,
    options: { heldObjects: 250_000 },
    who: EVERYONE,
  },
  json: {
    title: "Thrift's JSON protocol: getUser, 64 in flight",
    work: 'getUser',
    inFlight: 64,
    options: { protocol: 'json' },
    who: [OURS, 'thrift', 'thrift + generic-pool'],
  },
  'json-list': {
    title: "Thrift's JSON protocol: 100 users, 16 in flight",
    work: 'listUsers',
    inFlight: 16,
    options: { protocol: 'json' },
    who: [OURS, 'thrift', 'thrift + generic-pool'],
  },
  http: {
    title: 'Thrift over HTTP: getUser, 64 in flight',
    work: 'getUser',
    inFlight: 64,
    options: { http: true },
    who: [OURS, 'thrift'],
  },
  open: {
    title: "getUser in an open loop, at half of thrift's capacity",
    work: 'getUser',
    who: [OURS, ...NODE_PEERS],
  },
  governed: {
    title: 'The cost of governance: getUser, 64 in flight',
    work: 'getUser',
    inFlight: 64,
    who: ['Thriftkeeper with key, quota and monitor', OURS],
  },
  java: {
    title: 'Node clients of a Java server: getUser, 64 in flight',
    work: 'getUser',
    inFlight: 64,
    who: ['Thriftkeeper to Java', 'thrift + generic-pool to Java'],
  },
  workers: {
    title: 'A CPU-bound handler, 16 in flight',
    work: 'getUser',
    inFlight: 16,
    who: ['2 workers', '1 worker'],
  },
  fleet: {
    title: 'Many instances in one process: getUser, 1 in flight',
    work: 'getUser',
    inFlight: 1,
    who: [OURS, '100 instances', '1,000 instances'],
  },
};

const WARM_UP_MS = 1500;

async function runRounds({ who, work, inFlight, options }, { rounds, ms }) {
  const contenders = [];
  for (const name of who) contenders.push(await CONTENDERS[name](options));
  const round = { work, inFlight, ms };
  if (inFlight === undefined) {
    const thrift = await CONTENDERS.thrift();
    const capacity = async () => (await thrift({ work, inFlight: 64, ms: WARM_UP_MS })).rate;
    round.perSecond = Math.max(await capacity(), await capacity()) / 2;
  }
  // The JVM's compilers take longer.
  for (const [index, measure] of contenders.entries()) {
    await measure({ ...round, ms: who[index].includes('Java') ? 3 * WARM_UP_MS : WARM_UP_MS });
  }
  const results = [];
  while (results.length < rounds) {
    const turn = [];
    for (const measure of contenders) turn.push(await measure(round));
    results.push(turn);
  }
  return results;
}

export async function runCase({ title, ...plan }, { peers, ...timing }) {
  const who = plan.who.filter((name, index) => index === 0 || peers.test(name));
  const results = await runRounds({ ...plan, who }, timing).finally(() => cleanUp());
  const rows = who.map((name, index) => {
    const middle = (key) => median(results.map((turn) => turn[index][key]));
    const ratio = median(results.map((turn) => turn[0].rate / turn[index].rate));
    return {
      '': name,
      'Calls/s': figure(middle('rate')),
      'p50, ms': figure(middle('p50')),
      'p99, ms': figure(middle('p99')),
      'Client CPU, µs': middle('cpuUs') ? figure(middle('cpuUs')) : '',
      'First row is': index === 0 || plan.inFlight === undefined ? '' : `${figure(ratio)}x`,
    };
  });
  printTable(title, rows);
}
