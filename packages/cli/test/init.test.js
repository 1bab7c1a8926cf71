import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromRoot, run, tempDir } from '../../../test/kit/index.js';

const bin = fromRoot('packages/cli/bin/thriftkeeper.js');
const init = (cwd, args = [], env) => run(process.execPath, [bin, 'init', ...args], { cwd, env });
const read = (...path) => readFileSync(join(...path), 'utf8');

// test/real/package runs the project that it writes.
describe('init', () => {
  it('writes into the current folder, beside what is there', async () => {
    const dir = tempDir({ 'notes.txt': 'mine' });
    const { code, stdout } = await init(dir);
    assert.equal(code, 0);
    assert.match(stdout, /Next:\n {2}npm install\n {2}npm test\n/);
    assert.deepEqual(
      [read(dir, 'notes.txt'), read(dir, '.gitignore')],
      ['mine', 'node_modules/\ndist/\n'],
    );
    const sources = readdirSync(dir, { recursive: true }).filter((name) => /\.[jt]s$/.test(name));
    assert.deepEqual(sources.sort(), [
      ...['consumer.ts', 'gen-nodejs/user.ts', 'server.ts'],
      ...['test/user-service.test.ts', 'user-service.ts'],
    ]);
    assert.match(read(dir, 'README.md'), /`server\.ts`/);
  });

  it('makes a valid package name and a working cd command of an awkward name', async () => {
    const dir = tempDir();
    const name = "-It's $HOME";
    const { stdout } = await init(dir, ['--js', '--', name]);
    assert.equal(JSON.parse(read(dir, name, 'package.json')).name, 'it-s-home');
    assert.ok(readdirSync(join(dir, name)).includes('server.js'));
    const entered = await run('sh', ['-c', `${/cd .*/.exec(stdout)[0]} && pwd`], { cwd: dir });
    assert.equal(entered.stdout, `${join(dir, name)}\n`);
  });

  it('names all that is in its way, and writes nothing', async () => {
    const dir = tempDir({ 'server.ts': 'mine', 'gen-nodejs/a.js': '', idl: '' });
    const { code, stderr } = await init(dir);
    assert.equal(code, 1);
    assert.match(stderr, /already has gen-nodejs, idl, server\.ts, so nothing was written/);
    assert.deepEqual(readdirSync(dir).sort(), ['gen-nodejs', 'idl', 'server.ts']);
    assert.equal(read(dir, 'server.ts'), 'mine');
  });

  it('refuses a file as the folder', async () => {
    const { code, stderr } = await init(tempDir({ a: '' }), ['a']);
    assert.deepEqual([code, stderr], [1, 'error: a is a file. Name a folder for the project.\n']);
  });

  it('writes nothing when npm is missing', async () => {
    const dir = tempDir();
    const { code, stderr } = await init(dir, [], { PATH: dir });
    assert.match(stderr, /^error: Could not pack Thriftkeeper.*npm/s);
    assert.deepEqual([code, readdirSync(dir)], [1, []]);
  });
});
