import { createHash } from 'node:crypto';
import { getBalancedClient } from 'thriftkeeper/client';
import { bootstrap, implement, startServer } from 'thriftkeeper/server';
import { Bench } from '../../gen-nodejs/bench.js';
import { handlersFor, makeUsers } from '../work.js';

/** About a millisecond of work. */
function burn() {
  let digest = Buffer.alloc(1024);
  for (let i = 0; i < 400; i++) digest = createHash('sha256').update(digest).digest();
}

export async function serve({ registry, workers, cpuBound, instances = 1 }) {
  const handlers = handlersFor(makeUsers(BigInt));
  const getUser = cpuBound ? (id) => (burn(), handlers.getUser(id)) : handlers.getUser;
  const services = [implement(Bench, { ...handlers, getUser })];
  await Promise.all(
    Array.from({ length: instances - 1 }, () => startServer({ registry, services })),
  );
  return (await bootstrap({ registry, services, workers })).port;
}

export function connect({ registry, port, secretKey }) {
  return getBalancedClient(
    Bench,
    registry ? { registry, secretKey } : { addresses: [`127.0.0.1:${port}`] },
  );
}
