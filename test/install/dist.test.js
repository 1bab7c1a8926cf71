// dist/ is what users load. The other tests in mocha's process load the workspaces.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { entriesOf } from '../../scripts/entries.js';
import { bundleCode } from '../../scripts/ship/bundle-code.js';
import { fromRoot, run, tempDir } from '../kit/index.js';

async function outputOf(script) {
  const args = ['--input-type=module', '--eval', script];
  return JSON.parse((await run(process.execPath, args, { check: true })).stdout);
}

describe('the shipped code', () => {
  it('exports the same values by import and by require, and all that the workspaces do', async () => {
    const specifiers = entriesOf(fromRoot()).map(({ specifier }) => specifier);
    const shipped = await outputOf(`
      const require = (await import('node:module')).createRequire(process.cwd() + '/');
      const names = [];
      for (const specifier of ${JSON.stringify(specifiers)}) {
        const [imported, required] = [await import(specifier), require(specifier)];
        names.push(Object.keys(required).filter((name) => imported[name] === required[name]).sort());
      }
      console.log(JSON.stringify(names));`);
    const sources = await Promise.all(specifiers.map((specifier) => import(specifier)));
    assert.deepEqual(shipped, sources.map(Object.keys));
  });

  it('holds each module of ours once, so that entries share their state', () => {
    const modules = readdirSync(fromRoot('dist'))
      .filter((name) => name.endsWith('.js'))
      .flatMap((name) => {
        const code = readFileSync(fromRoot(`dist/${name}`), 'utf8');
        return [...new Set(code.match(/(?<=^\/\/.* )packages\/.*/gm))];
      });
    assert.ok(modules.length > 100);
    assert.equal(new Set(modules).size, modules.length);
  });

  it('is refused if a module of ours needs to know its own file', async () => {
    const folder = tempDir({ 'entry.js': 'export const here = import.meta.url;' });
    const entries = [{ name: 'entry', module: `${folder}/entry.js` }];
    await assert.rejects(bundleCode(fromRoot(), entries, []), /entry.js uses import.meta/);
  });
});
