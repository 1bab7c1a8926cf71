// The client of the churn, in a process of its own so that its heap holds nothing of the harness.
import { connectRegistry } from 'thriftkeeper/registry';
import { countTimers, footprint } from '../faults/footprint.js';
import { Load } from '../faults/load.js';
import { labClient } from '../kit/lab.js';

countTimers();
const [address, sessionTimeoutMs] = process.argv.slice(2);
const registry = await connectRegistry(address, { sessionTimeoutMs: Number(sessionTimeoutMs) });
// The default logger, since the kit's keeps every line.
const client = await labClient({ registry, idempotent: ['work'], logger: undefined });
let load;

const COMMANDS = {
  start: () => void (load = new Load(client)),
  reach: (name) => load.reaches({ name }),
  async stop() {
    await load.stop();
    const figures = { calls: load.outcomes.length, failed: load.failures.length };
    load.outcomes = [];
    return figures;
  },
  footprint,
};

process.on('message', async ([command, argument]) => {
  process.send((await COMMANDS[command](argument)) ?? 'done');
});
process.send('ready');
