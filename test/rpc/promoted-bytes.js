// Reports how many bytes each call leaves in V8's old space, after a quiet spell has promoted all
// that a client and a server hold. The argument names one of SET_UPS. It needs --expose-gc.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { getHeapSpaceStatistics } from 'node:v8';
import { withOptions } from 'thriftkeeper/client';
import { labClient, labPair, serveLab } from '../kit/lab.js';

const CALLS = 20_000;
const IN_FLIGHT = 64;
const TEXT = 'x'.repeat(2000);
const handlers = { echo: (text) => nextTurn(text) };

const SET_UPS = {
  shared: async () => (await labPair({ handlers })).client,
  pooled: async () => labClient({ addresses: [(await serveLab({ handlers })).address] }),
  queued: async () => (await labPair({ handlers, maxConcurrency: 8 })).client,
  cancellable: async () =>
    withOptions(await SET_UPS.shared(), { signal: new AbortController().signal }),
};

const client = await SET_UPS[process.argv[2]]();

async function load() {
  let left = CALLS;
  const caller = async () => {
    while (left-- > 0) await client.echo(TEXT);
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, caller));
}

const oldBytes = () =>
  getHeapSpaceStatistics().find(({ space_name }) => space_name === 'old_space').space_used_size;

await load();
globalThis.gc();
globalThis.gc();
const before = oldBytes();
await load();
process.send((oldBytes() - before) / CALLS);
