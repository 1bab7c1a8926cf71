// node:test's fake timers. Jest's and Vitest's are in test/real/package.
import assert from 'node:assert/strict';
import { run } from '../../../test/kit/index.js';

const FAKE = "(await import('node:test')).mock.timers.enable();";
const LOAD = `
  const { closeClient, getBalancedClient } = await import('thriftkeeper/client');
  const { implement, startServer } = await import('thriftkeeper/server');
  const { UserService } = await import('./gen-nodejs/user.js');`;
const WORK = `
  const registry = 'memory:test';
  const users = await getBalancedClient(UserService, { registry, waitForInstances: true });
  const services = [implement(UserService, { getUser: async (id) => ({ id }), createUser() {} })];
  const server = await startServer({ registry, services });
  await users.getUser(1);
  const all = await Promise.all(Array.from({ length: 2000 }, (_, id) => users.getUser(id)));
  await server.close();
  await closeClient(users);
  console.log(all.at(-1).id);`;

describe("node:test's fake timers", () => {
  for (const [when, script] of [
    ['before', FAKE + LOAD + WORK],
    ['after', LOAD + FAKE + WORK],
  ]) {
    it(`stop no start, call or close, if installed ${when} the package loads`, async () => {
      const args = ['--input-type=module', '--eval', script];
      assert.equal((await run(process.execPath, args, { check: true })).stdout, '1999\n');
    });
  }

  it("keep the test's own timers through a start, a call and a close", async () => {
    const script = `${LOAD} ${FAKE}
      let fired = 0;
      for (let ms = 1; ms <= 50; ms++) setTimeout(() => fired++, ms * 1000);
      ${WORK}
      (await import('node:test')).mock.timers.tick(50_000);
      console.log(fired);`;
    const args = ['--input-type=module', '--eval', script];
    assert.equal((await run(process.execPath, args, { check: true })).stdout, '1999\n50\n');
  });
});
