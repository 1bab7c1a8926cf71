import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { fromRoot, sharedZooKeeper } from '../kit/index.js';
import { terminalIn } from './outside.js';

const node = process.execPath;
const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
const withoutTypes = (text) =>
  ts.transpile(text, { target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext });

// NestJS has a test of its own, in test/real/package.
const { exports } = JSON.parse(readFileSync(fromRoot('package.json'), 'utf8'));
const ENTRIES = Object.keys(exports)
  .filter((entry) => entry !== './package.json' && entry !== './nest')
  .map((entry) => `thriftkeeper${entry.slice(1)}`);

/** A folder of the project with these files, and the code that `gen` makes of the IDL. */
async function folderOf(project, name, files, genFlags) {
  const folder = terminalIn(join(project.dir, name));
  mkdirSync(folder.dir);
  const all = { ...files, 'user.thrift': readFileSync(fromRoot('idl/user.thrift')) };
  for (const [file, text] of Object.entries(all)) writeFileSync(join(folder.dir, file), text);
  const bin = join(project.dir, 'node_modules/.bin/thriftkeeper');
  await folder.run(bin, ['gen', 'user.thrift', '--out', 'gen-nodejs', ...genFlags]);
  return folder;
}

async function assertBalancedCalls(folder, extension) {
  const env = { THRIFTKEEPER_REGISTRY: (await sharedZooKeeper()).address };
  const names = ['a', 'b', 'c'];
  const servers = names.map((name) => folder.start(node, [`server${extension}`, name], env));
  for (const server of servers) await server.waitForLine(/^ready$/);
  const output = await folder.run(node, [`consumer${extension}`], env);
  assert.deepEqual(JSON.parse(output), { names, missing: -7, refused: 'INVALID_DATA' });
}

/**
 * Declares the tests of a project that has Thriftkeeper installed. `installed()` gives it, and
 * `hasPeers` says whether it has OpenTelemetry, which only telemetry may need.
 */
export function itDoesTheWholeJob(installed, { hasPeers }) {
  const entries = ENTRIES.filter((entry) => hasPeers || entry !== 'thriftkeeper/telemetry');

  it('generates, serves and calls from TypeScript, with every declaration checked', async () => {
    const compilerOptions = {
      strict: true,
      skipLibCheck: false,
      module: 'nodenext',
      lib: ['es2022'],
    };
    const files = {
      'tsconfig.json': JSON.stringify({ compilerOptions }),
      'server.ts': fixture('server.ts.txt'),
      'consumer.ts': fixture('consumer.ts.txt'),
      'entries.ts': entries.map((entry, at) => `export * as _${at} from '${entry}';\n`).join(''),
    };
    const folder = await folderOf(await installed(), 'typescript', files, []);
    await folder.run(node, [fromRoot('node_modules/typescript/bin/tsc')]);
    await folder.run(node, ['entries.js']);
    await assertBalancedCalls(folder, '.js');
  });

  it('generates, serves and calls from JavaScript, by import', async () => {
    const files = {
      'server.js': withoutTypes(fixture('server.ts.txt')),
      'consumer.js': withoutTypes(fixture('consumer.ts.txt')),
    };
    await assertBalancedCalls(await folderOf(await installed(), 'esm', files, ['--js']), '.js');
  });

  it('generates, serves and calls from JavaScript, by require()', async () => {
    const files = {
      'package.json': '{ "type": "commonjs" }',
      'server.cjs': fixture('server.cjs'),
      'consumer.cjs': fixture('consumer.cjs'),
      'entries.cjs': entries.map((entry) => `require('${entry}');\n`).join(''),
    };
    const folder = await folderOf(await installed(), 'commonjs', files, ['--js']);
    await folder.run(node, ['entries.cjs']);
    await assertBalancedCalls(folder, '.cjs');
  });

  it("serves the console's page and script", async () => {
    const args = ['console', '--port', 0, '--registry', 'memory:install'];
    const webConsole = (await installed()).start('node_modules/.bin/thriftkeeper', args);
    const [url] = await webConsole.waitForLine(/http:\/\/127\.0\.0\.1:\d+/);
    assert.match(await (await fetch(url)).text(), /<script[^>]*main\.js/);
    assert.equal((await fetch(`${url}/main.js`, { method: 'HEAD' })).status, 200);
  });

  it('loads none of the tools with the server or the client', async () => {
    const project = await installed();
    writeFileSync(join(project.dir, 'loaded-by.js'), fixture('loaded-by.js'));
    for (const entry of ['server', 'client']) {
      const urls = JSON.parse(await project.run(node, ['loaded-by.js', `thriftkeeper/${entry}`]));
      const files = urls.filter((url) => url.includes('/node_modules/')).map((url) => new URL(url));
      // A bundle names each module that it holds in a comment.
      const code = files.map((file) => `// ${file}\n${readFileSync(file, 'utf8')}`).join('\n');
      assert.match(code, RegExp(`^//.* packages/${entry}/dist/`, 'm'));
      const tools =
        /^\/\/.*(packages\/(codegen|apache|console|cli)|node_modules\/(thrift|hono|commander|winston))\/.*/gm;
      assert.equal(code.match(tools), null);
    }
  });
}
