import { setTimeout as delay } from 'node:timers/promises';
import { LAST_ID } from './fleet.js';

const MIN_CALLS = 9;
const MAX_CALLS = 300;
/** Slow enough to read along. */
const PAUSE_MS = 60;

/** Three servers share the calls, one leaves, and another joins. A failed call ends it. */
export async function tour(fleet, users, signal) {
  let calls = 0;

  // The pick is random, so a round goes on until every server has had a call.
  async function round() {
    const counts = new Map(fleet.names.map((name) => [name, 0]));
    const idle = () => fleet.names.filter((name) => counts.get(name) === 0);
    for (let made = 0; made < MIN_CALLS || idle().length > 0; made++) {
      if (made === MAX_CALLS) throw new Error(`No call reached server ${idle().join(' or ')}.`);
      const id = (calls++ % LAST_ID) + 1;
      fleet.lastCalled = 'of another demo';
      const { username } = await users.getUser(id);
      const name = fleet.lastCalled;
      counts.set(name, (counts.get(name) ?? 0) + 1);
      console.log(`  ${`getUser(${id})`.padEnd(12)} -> ${username.padEnd(7)} from server ${name}`);
      await delay(PAUSE_MS, undefined, { signal });
    }
    console.log(`  Calls: ${[...counts].map(([name, count]) => `${name} ${count}`).join(', ')}`);
  }

  console.log('\n1. Three servers register. Each call goes to a random one.');
  for (const name of ['A', 'B', 'C']) await fleet.join(name);
  await round();

  console.log('\n2. One leaves. The others take its share.');
  await fleet.leave('B');
  await round();

  console.log('\n3. A new one joins. The client learns of it from the registry.');
  await fleet.join('D');
  await round();

  console.log(`\nAll ${calls} calls succeeded.`);
}
