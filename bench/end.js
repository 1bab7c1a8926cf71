// One end of one peer, as a process: `end.js serve|connect MODULE OPTIONS`.
import { setTimeout as delay } from 'node:timers/promises';
import { WORK } from './work.js';

const [role, module, json] = process.argv.slice(2);
const peer = await import(`./peers/${module}.js`);
const options = JSON.parse(json);

// An application's own data. V8 collects a heap of under 8 MB in a cheaper way than any other.
globalThis.held = Array.from({ length: options.heldObjects ?? 0 }, (_, id) => ({ id }));

const latencies = new Float64Array(4_000_000);
let calls = 0;

/** Each of `inFlight` callers makes its next call when its last has been answered. */
async function closedLoop(client, { call, check }, { inFlight, ms }) {
  let next = 0;
  const end = performance.now() + ms;
  const caller = async () => {
    for (let now = performance.now(); now < end && next < latencies.length;) {
      const n = next++;
      const sentAt = now;
      if (!check(await call(client, n), n)) throw new Error(`A wrong reply from ${module}`);
      now = performance.now();
      latencies[calls++] = now - sentAt;
    }
  };
  await Promise.all(Array.from({ length: inFlight }, caller));
}

/** Calls at a set rate. A latency counts from when the call was due, so a stall hides nothing. */
async function openLoop(client, { call, check }, { perSecond, ms }) {
  const start = performance.now();
  const total = Math.floor((perSecond * ms) / 1000);
  const dueAt = (n) => start + (n * 1000) / perSecond;
  for (let next = 0; calls < total; await delay(1)) {
    while (next < total && dueAt(next) <= performance.now()) {
      const n = next++;
      void call(client, n).then((reply) => {
        if (!check(reply, n)) throw new Error(`A wrong reply from ${module}`);
        latencies[calls++] = performance.now() - dueAt(n);
      });
    }
  }
}

async function measure(client, round) {
  const work = peer.adaptWork?.(WORK[round.work]) ?? WORK[round.work];
  work.checkFully(await work.call(client, 7), 7);
  calls = 0;
  const [startedAt, cpu] = [performance.now(), process.cpuUsage()];
  await (round.perSecond ? openLoop : closedLoop)(client, work, round);
  const seconds = (performance.now() - startedAt) / 1000;
  const { user, system } = process.cpuUsage(cpu);
  const sorted = latencies.subarray(0, calls).sort();
  const at = (share) => sorted[Math.floor(calls * share)];
  return { rate: calls / seconds, p50: at(0.5), p99: at(0.99), cpuUs: (user + system) / calls };
}

if (role === 'serve') {
  process.send({ port: await peer.serve(options) });
} else {
  const client = await peer.connect(options);
  process.on('message', async (round) => process.send(await measure(client, round)));
  process.send('ready');
}
