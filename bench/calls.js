// Whole calls, ours beside the peers'. Each figure is the median of rounds that take turns.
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

const started = {};

async function measure(name, round) {
  return (await (started[name] ??= CONTENDERS[name]()))(round);
}

export async function runCase({ title, who: all, work, inFlight }, { rounds, ms, peers }) {
  const who = all.filter((name, index) => index === 0 || peers.test(name));
  const round = { work, inFlight, ms };
  if (inFlight === undefined) {
    const capacity = async () => (await measure('thrift', { work, inFlight: 64, ms })).rate;
    round.perSecond = Math.max(await capacity(), await capacity()) / 2;
  }
  const results = who.map(() => []);
  // The first round warms up the compilers, and is not counted. The JVM's take longer.
  for (const name of who)
    await measure(name, { ...round, ms: name.includes('Java') ? 3 * ms : ms });
  for (let turn = 0; turn < rounds; turn++) {
    for (const [index, name] of who.entries()) results[index].push(await measure(name, round));
  }
  const of = (index, key) => median(results[index].map((result) => result[key]));
  const rows = who.map((name, index) => ({
    '': name,
    'Calls/s': figure(of(index, 'rate')),
    'p50, ms': figure(of(index, 'p50')),
    'p99, ms': figure(of(index, 'p99')),
    'Client CPU, µs': of(index, 'cpuUs') ? figure(of(index, 'cpuUs')) : '',
    'First row is':
      index === 0 || round.perSecond ? '' : `${figure(of(0, 'rate') / of(index, 'rate'))}x`,
  }));
  printTable(title, rows);
}
