import { randomInt } from 'node:crypto';
import { checkPortIsFree } from '../../packages/cli/dist/local-zookeeper/index.js';

const given = new Set();

// Suites that run side by side each have their own share of the ports.
const [lane, lanes] = (process.env.TEST_LANE ?? '0/1').split('/').map(Number);
const SHARE = Math.floor(20_000 / lanes);
const FIRST = 12_000 + lane * SHARE;

/**
 * A loopback port that nothing listens on. It is below the range that the system gives to outgoing
 * connections and to `listen(0)`, so it stays free while a server starts or restarts.
 */
export async function freePort() {
  for (let tries = 0; tries < 100; tries++) {
    const port = randomInt(FIRST, FIRST + SHARE);
    if (given.has(port)) continue;
    given.add(port);
    if (await checkPortIsFree(port).catch(() => false)) return port;
  }
  throw new Error('Found no free loopback port in 100 tries.');
}
