import assert from 'node:assert/strict';
import { run, tempDir } from '../kit/index.js';

const check = (files) => run(process.execPath, ['scripts/check-imports.js', tempDir(files)]);

describe('the check of imports', () => {
  it('accepts imports from rows above, and code that only mentions others', async () => {
    const { code, stderr } = await check({
      'server/src/a/b.ts': `import '#wire'; import '../c.js'; // import '#client'`,
      'cli/src/template.ts': 'export const text = `import "thriftkeeper/server"`;',
      'store/src/zookeeper/session.ts': `import 'node-zookeeper-client';`,
    });
    assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
  });

  it('fails with the file, line and rule of each forbidden import', async () => {
    const cases = {
      'wire/src/up.ts': [`import type { A } from '#registry';`, 'not in a row above wire'],
      'server/src/peer.ts': [`export * from '#client';`, 'not in a row above server'],
      'election/src/lazy.ts': [`await import('#server');`, 'not in a row above election'],
      'client/src/tool.ts': [`type A = import('#codegen').A;`, 'must load without codegen'],
      'client/src/far.ts': [`import '../../wire/src/a.js';`, 'must stay inside its package'],
      'cli/src/public.ts': [`import 'thriftkeeper/client';`, 'import a sibling as'],
      'registry/src/raw.ts': [`createRequire(url)('node-zookeeper-client');`, 'zookeeper/ folder'],
    };
    const entries = Object.entries(cases);
    const files = Object.fromEntries(entries.map(([file, [code]]) => [file, `\n${code}`]));
    const { code, stderr } = await check({ ...files, 'stranger/src/a.ts': '' });
    assert.equal(code, 1);
    for (const [file, [, rule]] of entries)
      assert.match(stderr, RegExp(`^${file}:2: .*${rule}`, 'm'));
    assert.match(stderr, /^stranger: this package has no row/m);
  });
});
