// Uses a server and a client, closes both, and leaves the process to end by itself.
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { implement, startServer } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { labHandlers } from '../kit/lab.js';

const registry = process.argv[2];
const server = await startServer({ registry, services: [implement(Lab, labHandlers('lab'))] });
for (const transport of ['header', 'buffered']) {
  const client = await getBalancedClient(Lab, { registry, transport, timeoutMs: 600_000 });
  console.log(await client.whoami());
  await closeClient(client);
}
await server.close();
