import { getBalancedClient } from 'thriftkeeper/client';
import { startServer } from 'thriftkeeper/server';
import { gateway } from './gateway.js';
import { Orders } from './idl.js';
import { orderService } from './orders.js';

// A registry inside this process, so that the example needs no ZooKeeper.
const registry = 'memory:gateway';
const host = '127.0.0.1';

await startServer({ services: [orderService()], registry, host });
const app = gateway(await getBalancedClient(Orders, { registry }), { logger: { level: 'error' } });
console.log(`Listening on ${await app.listen({ host, port: Number(process.env.PORT ?? 3000) })}`);
