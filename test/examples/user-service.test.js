import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fromRoot, run, sharedZooKeeper, startProgram, until } from '../kit/index.js';

describe('the user-service example', () => {
  it('runs with the commands of its README, and prints what that shows', async () => {
    const env = { THRIFTKEEPER_REGISTRY: (await sharedZooKeeper()).address };
    const start = (name) => ['start', '--silent', '-w', `user-service-${name}`];
    const servers = [1, 2].map(() => startProgram('npm', start('server'), { env }));
    for (const server of servers) await server.waitForLine('UserService is ready');

    const { stdout } = await run('npm', start('consumer'), { env, check: true });

    const readme = readFileSync(fromRoot('examples/user-service/README.md'), 'utf8');
    assert.equal(stdout, /```text\n(.*?)```/s.exec(readme)[1]);
    const calls = () => servers.flatMap(({ stdout }) => stdout.match(/getUser\(\d\)/g) ?? []);
    await until(() => calls().length >= 4);
    assert.deepEqual(calls().sort(), ['getUser(1)', 'getUser(2)', 'getUser(3)', 'getUser(4)']);
  });
});
