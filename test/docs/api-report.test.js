import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, tempDir } from '../kit/index.js';

const PARTS = `/** A comment. */
export declare function open(options: Options): Promise<import('./deep.js').Deep>;
export declare function open(name: string): void;
interface Options extends Base { mode: (typeof MODES)[number] }
interface Base { any: string }
declare const MODES: readonly ['a'];
export declare function unused(value: any): void;
export {};
`;

function builtPackage() {
  const exports = { './a': './a.js', './b': './b.js', './package.json': './package.json' };
  const root = tempDir({
    'package.json': JSON.stringify({ name: 'p', type: 'module', exports }),
    'a.d.ts': "export { open } from './parts.js';",
    'b.d.ts': "export { open } from './parts.js'; export declare const size: number;",
    'parts.d.ts': PARTS,
    'deep.d.ts': 'export type Deep = { next?: Deep };',
    'docs/api-report.md': '',
  });
  return {
    report: (...flags) => run(process.execPath, ['scripts/api-report.js', ...flags, root]),
    read: () => readFileSync(join(root, 'docs/api-report.md'), 'utf8'),
    write: (name, text) => writeFileSync(join(root, name), text),
  };
}

describe('the API report', function () {
  this.timeout(60_000);

  it('declares each export and all that it reaches once, with no comments', async () => {
    const { report, read } = builtPackage();
    assert.equal((await report()).code, 0);
    const declared = read().match(/^(## .*|(function|interface|const|type) \w+)/gm);
    assert.deepEqual(declared, [
      ...['## p/a', 'function open', 'function open'],
      ...['interface Base', 'type Deep', 'const MODES', 'interface Options'],
      ...['## p/b', 'const size'],
    ]);
    assert.match(read(), /Exports `open`, `size`\.\n\nDeclared under p\/a: `open`\./);
    assert.doesNotMatch(read(), /A comment/);
  });

  it('is stale after a change to a type that is only reached', async () => {
    const { report, write } = builtPackage();
    await report();
    assert.equal((await report('--check')).code, 0);
    write('deep.d.ts', 'export type Deep = { next: Deep };');
    const { code, stderr } = await report('--check');
    assert.equal(code, 1);
    assert.match(stderr, /is stale. Run "npm run api"/);
  });

  it('fails on a reachable "any", and names its place', async () => {
    const { report, read, write } = builtPackage();
    write('deep.d.ts', '\nexport type Deep = Map<string, any>;');
    const { code, stderr } = await report();
    assert.deepEqual([code, stderr], [1, 'The public API has "any" in:\ndeep.d.ts:2: Deep\n']);
    assert.equal(read(), '');
  });
});
