import assert from 'node:assert/strict';
import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tempDir } from '../kit/index.js';
import { OPENTELEMETRY, projectWith, snapshotRepository, terminalIn } from './outside.js';
import { itDoesTheWholeJob } from './whole-job.js';

describe('outside the checkout', function () {
  this.timeout(480_000);
  let clone, demoOutput, fromTarball, fromGit;

  // Each way installs and builds everything, so the two run side by side. Both build in copies,
  // which leaves the checkout's dist/ to the other tests.
  before(async () => {
    const repository = await snapshotRepository();
    const url = pathToFileURL(repository.dir).href;
    clone = terminalIn(tempDir());
    await clone.run('git', ['clone', '--quiet', url, '.']);

    fromGit = projectWith(`git+${url}`, OPENTELEMETRY);
    demoOutput = clone.run('npm', ['start'], { THRIFTKEEPER_REGISTRY: undefined });
    fromTarball = demoOutput.then(async () => {
      await clone.run('npm', ['pack']);
      return projectWith(
        join(
          clone.dir,
          readdirSync(clone.dir).find((name) => name.endsWith('.tgz')),
        ),
      );
    });
    // A failure is left to the tests that await it.
    await Promise.allSettled([fromGit, fromTarball]);
  });

  describe('a fresh clone', () => {
    it('sets itself up and runs the demo on "npm start", and changes no tracked file', async () => {
      assert.match(await demoOutput, /a ZooKeeper started.*All \d+ calls succeeded/s);
      assert.equal(await clone.run('git', ['status', '--porcelain']), '');
    });
  });

  describe('the tarball of "npm pack"', () => {
    itDoesTheWholeJob(() => fromTarball, { hasPeers: false });

    it('holds no sources, tests or build state', async () => {
      const packages = join((await fromTarball).dir, 'node_modules/thriftkeeper/packages');
      const unwanted = /^[^/]+\/(src|test)\/|\.(map|tsbuildinfo)$/;
      const files = readdirSync(packages, { recursive: true });
      assert.deepEqual(
        files.filter((file) => unwanted.test(file)),
        [],
      );
    });

    it('writes a project with "init" that works after a move, by the commands it names', async () => {
      const installed = await fromTarball;
      await installed.run('npx', ['--no', 'thriftkeeper', 'init', 'my-service']);
      const project = terminalIn(join(tempDir(), 'moved'));
      renameSync(join(installed.dir, 'my-service'), project.dir);
      assert.ok(existsSync(join(project.dir, '.gitignore')));

      await project.run('npm', ['install', '--prefer-offline']);
      assert.match(await project.run('npm', ['run', 'gen']), /gen-nodejs is up to date/);
      assert.match(await project.run('npm', ['test']), /pass 2\n.*fail 0\n/);

      const TMPDIR = tempDir();
      const zooKeeper = project.start('npm', ['run', 'zookeeper', '--', '--port', 0], { TMPDIR });
      const [, address] = await zooKeeper.waitForLine(/THRIFTKEEPER_REGISTRY=(\S+)/);
      const env = { THRIFTKEEPER_REGISTRY: address, THRIFTKEEPER_LOG_LEVEL: 'info' };
      await project.start('npm', ['start'], env).waitForLine('Serving UserService');
      assert.equal(
        await project.run('npm', ['run', '--silent', 'consumer'], env),
        'User 1 is alice.\nUser 2 is bob.\nThere is no user 3.\n',
      );
    });
  });

  describe('a git+file URL', () => {
    itDoesTheWholeJob(() => fromGit, { hasPeers: true });
  });
});
