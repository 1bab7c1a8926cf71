// The memory that a server needs for each idle connection, after a call on each.
import { fileURLToPath } from 'node:url';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { implement, startServer } from 'thriftkeeper/server';
import { Bench } from '../gen-nodejs/bench.js';
import { startNode } from '../test/kit/index.js';
import { figure, printTable } from './table.js';
import { handlersFor, makeUsers } from './work.js';

const CONNECTIONS = 10_000;
const BATCH = 250;

export async function run() {
  const server = startNode(new URL(import.meta.url), [], { execArgv: ['--expose-gc'] });
  const options = {
    addresses: [await server.waitForMessage()],
    transport: 'header',
    pool: { idleTimeoutMs: 600_000 },
  };
  const memory = () => (server.send('memory'), server.waitForMessage());
  const clients = [];
  const open = async () => {
    const client = await getBalancedClient(Bench, options);
    clients.push(client);
    await client.getUser(1);
  };
  const before = await memory();
  while (clients.length < CONNECTIONS) await Promise.all(Array.from({ length: BATCH }, open));
  const after = await memory();
  await Promise.all(clients.map((client) => closeClient(client)));
  const each = (key) => figure((after[key] - before[key]) / CONNECTIONS / 1024);
  printTable(`${figure(CONNECTIONS)} idle connections`, [
    { 'Heap for each, KB': each('heapUsed'), 'Resident memory for each, KB': each('rss') },
  ]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const services = [implement(Bench, handlersFor(makeUsers(BigInt)))];
  const { port } = await startServer({ services, registry: false, host: '127.0.0.1' });
  process.on('message', () => (globalThis.gc(), process.send(process.memoryUsage())));
  process.send(`127.0.0.1:${port}`);
}
