import assert from 'node:assert/strict';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { terminalIn } from '../../install/outside.js';
import { tempDir } from '../../kit/index.js';
import { projectWithTools } from './installed.js';

describe('the project that an installed "init" writes', function () {
  this.timeout(300_000);
  let installed;

  before(async () => {
    installed = await projectWithTools();
  });

  for (const [language, flags] of Object.entries({ TypeScript: [], JavaScript: ['--js'] })) {
    it(`works after a move, by the commands it names: ${language}`, async () => {
      await installed.run('npx', ['--no', '--', 'thriftkeeper', 'init', 'my-service', ...flags]);
      const project = terminalIn(join(tempDir(), 'moved'));
      renameSync(join(installed.dir, 'my-service'), project.dir);

      await project.run('npm', ['install']);
      assert.match(await project.run('npm', ['run', 'gen']), /gen-nodejs is up to date/);
      assert.match(await project.run('npm', ['test']), /pass 2\n.*fail 0\n/);

      const TMPDIR = tempDir();
      const zooKeeper = project.start('npm', ['run', 'zookeeper', '--', '--port', 0], { TMPDIR });
      const [, address] = await zooKeeper.waitForLine(/THRIFTKEEPER_REGISTRY=(\S+)/);
      // Only a server and a client with `settings: true` find each other through this file.
      const settings = `thriftkeeper:\n  registry: ${address}\n  group: staging\n`;
      writeFileSync(join(project.dir, 'application.yml'), settings);
      const env = { THRIFTKEEPER_REGISTRY: undefined, THRIFTKEEPER_ADMIN_HOST: '127.0.0.1' };
      const [, port] = await project.start('npm', ['start'], env).waitForLine(/are on port (\d+)/);
      assert.equal((await fetch(`http://127.0.0.1:${port}/readyz`)).status, 200);
      assert.equal(
        await project.run('npm', ['run', '--silent', 'consumer'], env),
        'User 1 is alice.\nUser 2 is bob.\nThere is no user 3.\n',
      );
    });
  }
});
