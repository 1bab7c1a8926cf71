import assert from 'node:assert/strict';
import { projectWithTools } from './installed.js';

const MAIN = `
import { pino } from 'pino';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { implement, startServer } from 'thriftkeeper/server';
import { UserService } from './gen/user.js';

const options = { registry: 'memory:pino', logger: pino().child({ shop: 'north' }) };
function getUser() {
  throw new Error('100%s broken');
}
const services = [implement(UserService, { getUser, createUser() {} })];
const server = await startServer({ ...options, services });
const users = await getBalancedClient(UserService, options);
await users.getUser(1).catch(() => {});
await closeClient(users);
await server.close();
`;

describe('logger: pino()', function () {
  this.timeout(300_000);

  it("keeps a failure's level, message and stack, and the logger's own fields", async () => {
    const project = await projectWithTools('pino@10');
    const app = await project.folder('app', { type: 'module' }, { 'main.js': MAIN });
    const output = await app.run(process.execPath, ['main.js']);
    const lines = output.trim().split('\n');
    const errors = lines.map((line) => JSON.parse(line)).filter(({ level }) => level === 50);
    assert.equal(errors.length, 1);
    assert.match(errors[0].msg, /^UserService\.getUser failed.*: 100%s broken$/);
    assert.match(errors[0].stack, /at .*getUser .*main\.js:\d+/);
    assert.equal(errors[0].shop, 'north');
  });
});
