import assert from 'node:assert/strict';
import { entriesOf } from '../../../scripts/entries.js';
import { OPENTELEMETRY } from '../../install/outside.js';
import { fromRoot } from '../../kit/index.js';
import { fixture, projectWithTools } from './installed.js';

// nest.test.js compiles against NestJS.
const ENTRIES = entriesOf(fromRoot())
  .filter(({ name }) => name !== 'nest')
  .map(({ specifier }, at) => `export * as _${at} from '${specifier}';\n`)
  .join('');

/** The compiler, the package's `type`, and the options. TypeScript 5 resolves `commonjs` the old way. */
const SETUPS = [
  ['typescript-5', 'commonjs', { module: 'commonjs', esModuleInterop: true }],
  ['typescript-5', 'commonjs', { module: 'node16' }],
  ['typescript', 'commonjs', { module: 'commonjs' }],
  ['typescript', 'commonjs', { module: 'nodenext' }],
  ['typescript', 'module', { module: 'node16' }],
  ['typescript', 'module', { module: 'esnext', moduleResolution: 'bundler' }],
];

describe("the package's manifest and types", function () {
  this.timeout(300_000);
  let project;

  before(async () => {
    const compilers = ['typescript@~6.0', 'typescript-5@npm:typescript@5'];
    const checkers = ['publint@~0.3.25', '@arethetypeswrong/cli@~0.18.5'];
    project = await projectWithTools(...compilers, ...checkers, OPENTELEMETRY);
  });

  it('satisfy publint', async () => {
    await project.run('node_modules/.bin/publint', ['run', project.tarball, '--strict']);
  });

  it('satisfy arethetypeswrong, in every way of resolving', async () => {
    const args = [project.tarball, '--profile', 'strict', '--no-definitely-typed'];
    assert.match(await project.run('node_modules/.bin/attw', args), /No problems found/);
  });

  for (const [at, [compiler, type, options]] of SETUPS.entries()) {
    it(`compile and run: ${compiler}, a ${type} package, ${JSON.stringify(options)}`, async () => {
      const compilerOptions = { strict: true, skipLibCheck: false, target: 'es2022', ...options };
      const files = {
        'tsconfig.json': JSON.stringify({ compilerOptions }),
        'main.ts': fixture('typed.ts'),
        'entries.ts': ENTRIES,
      };
      const folder = await project.folder(`app-${at}`, { type, genFlags: [] }, files);
      await folder.tool(`${compiler}/bin/tsc`);
      await folder.run(process.execPath, ['entries.js']);
      assert.equal(await folder.run(process.execPath, ['main.js']), '127.0.0.1 true\n');
    });
  }
});
