import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { kindOf } from '../../scripts/test-runner/needs.js';
import { fromRoot, run, tempDir } from '../kit/index.js';

const passing = (name) => `it('${name}', () => {});`;
const SPAWNS = "import 'node:child_process';\n";

function projectWith(files) {
  const cwd = tempDir({ 'package.json': '{ "type": "module" }', ...files });
  const runTests = (args, TEST_JOBS = '2') =>
    run(process.execPath, [fromRoot('scripts/run-tests.js'), ...args], { cwd, env: { TEST_JOBS } });
  return { cwd, runTests };
}

const passedIn = ({ stdout }) => stdout.match(/(?<=✔ )\w+/g);

describe('the test runner', function () {
  this.timeout(60_000);

  it('finds the files of each set, or takes those that are named', async () => {
    const { runTests } = projectWith({
      'packages/a/test/unit.test.js': passing('unit'),
      'test/deep/er/spawning.test.js': SPAWNS + passing('spawning'),
      'test/real/slow.test.js': passing('slow'),
    });
    const sets = [[], ['--fast'], ['--real'], ['test/deep', '--timeout', '900']];
    const runs = await Promise.all(sets.map((args) => runTests(args)));
    assert.deepEqual(
      runs.map((each) => [each.code, ...passedIn(each).sort()]),
      [
        [0, 'spawning', 'unit'],
        [0, 'unit'],
        [0, 'slow'],
        [0, 'spawning'],
      ],
    );
    assert.match(runs[0].stdout, /\n {2}2 passing \(\d+s\)\n\n2 passed, 0 failed\n$/);
  });

  it('runs files side by side', async () => {
    const meets = (own, other) => `${SPAWNS}import { existsSync, writeFileSync } from 'node:fs';
      it('meets', async () => {
        writeFileSync('${own}', '');
        while (!existsSync('${other}')) await new Promise((done) => setTimeout(done, 10).unref());
      }).timeout(30_000);`;
    const files = { 'test/a.test.js': meets('a', 'b'), 'test/b.test.js': meets('b', 'a') };
    assert.match((await projectWith(files).runTests([])).stdout, /2 passed, 0 failed\n$/);
  });

  it('starts with what took longest last time, or else declares the longest timeout', async () => {
    const { cwd, runTests } = projectWith({
      '.cache/test-durations.json': '{ "test/c.test.js": 900000 }',
      'test/a.test.js': SPAWNS + passing('plain'),
      'test/b.test.js': `${SPAWNS}it('patient', () => {}).timeout(120_000);`,
      'test/c.test.js': SPAWNS + passing('known'),
    });
    assert.deepEqual(passedIn(await runTests([], '1')), ['known', 'patient', 'plain']);
    const durations = JSON.parse(readFileSync(join(cwd, '.cache/test-durations.json'), 'utf8'));
    assert.ok(durations['test/c.test.js'] < 900_000);
  });

  it('fails on a failed test, a file that does not load and a silent exit, and lists them last', async () => {
    const { code, stdout } = await projectWith({
      'test/a/fails.test.js': `${passing('fine')} it('breaks', () => { throw Error('Oh no'); });`,
      'test/b/syntax.test.js': 'it(',
      'test/c/exits.test.js': "it('exits', () => process.reallyExit(0));",
    }).runTests([]);
    assert.equal(code, 1);
    assert.match(stdout, /^FAILED test\/a\/fails.test.js\s+1\) breaks:\s+Error: Oh no/m);
    assert.match(stdout, /^FAILED test\/b\/syntax.test.js\s+Mocha ended with 1[^]*SyntaxError/m);
    assert.match(stdout, /^FAILED test\/c\/exits.test.js\s+Mocha ended with 0 and no totals/m);
    assert.match(stdout, / {2}3 failing\n\nRun them again with: .*\n\n1 passed, 3 failed\n$/);
  });

  it('fails when a path is mistyped, or no test ran', async () => {
    const { runTests } = projectWith({ 'test/a.test.js': passing('fine') });
    const mistyped = await runTests(['test/b.test.js']);
    assert.equal(mistyped.code, 2);
    assert.match(mistyped.stderr, /no test file or folder "test\/b.test.js"/);
    const filtered = await runTests(['--grep', 'test']);
    assert.equal(filtered.code, 1);
    assert.match(filtered.stdout, /No test ran/);
  });

  it('knows what a file needs from the parts of the kit that it imports', () => {
    const folder = tempDir({
      'kit/index.js': `export { until } from './until.js';\nexport { run } from './child.js';`,
      'kit/until.js': `import 'node:timers';`,
      'kit/child.js': SPAWNS,
      'waits.js': `import { until } from './kit/index.js';`,
      'fixture.js': `import {\n  run,\n  until,\n} from './kit/index.js';`,
      'java.js': `import './fixture.js';`,
      'compiles.js': `import ts from 'typescript';`,
    });
    assert.deepEqual(
      ['waits.js', 'java.js', 'compiles.js'].map((name) => kindOf(join(folder, name))),
      ['quick', 'processes', 'compute'],
    );
  });
});
