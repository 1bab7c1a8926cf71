import { randomInt } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { RpcError, withOptions } from 'thriftkeeper/client';
import { UserNotFound } from 'user-service-interface';
import { BROKEN_ID, LAST_ID, SLOW_ID, SLOW_MS } from './fleet.js';

const PAUSE_MS = 40;
/** Of this many calls, one throws, one times out and one asks for a user who does not exist. */
const CYCLE = 100;

function call(users, turn) {
  if (turn === 10) return users.getUser(BROKEN_ID);
  if (turn === 20) return users.getUser(LAST_ID + 1);
  if (turn === 30) return withOptions(users, { timeoutMs: SLOW_MS / 5 }).getUser(SLOW_ID);
  return users.getUser(randomInt(1, LAST_ID + 1));
}

/** Makes calls until `signal` aborts, so that the console has rates and failures to show. */
export async function sendTraffic(users, signal) {
  let calls = 0;
  let failed = 0;
  while (!signal.aborted) {
    try {
      await call(users, calls++ % CYCLE);
    } catch (error) {
      if (!(error instanceof RpcError || error instanceof UserNotFound)) throw error;
      failed++;
    }
    await delay(PAUSE_MS);
  }
  console.log(`\nMade ${calls} more calls, of which ${failed} failed.`);
}
