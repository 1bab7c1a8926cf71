import assert from 'node:assert/strict';
import { join, relative } from 'node:path';
import ts from 'typescript';
import { fromRoot, tempDir } from '../kit/index.js';
import { nodesOf, pagesIn } from './markdown.js';

const OPTIONS = {
  strict: true,
  noEmit: true,
  target: ts.ScriptTarget.ES2023,
  lib: ['lib.es2023.d.ts', 'lib.esnext.disposable.d.ts'],
  module: ts.ModuleKind.NodeNext,
  moduleDetection: ts.ModuleDetectionKind.Force,
  types: ['node'],
  skipLibCheck: true,
  experimentalDecorators: true,
};

/** The ```ts blocks of `pages`, by the name of a file at the project's root that is never written. */
async function blocksOf(pages) {
  const blocks = new Map();
  for (const page of pages) {
    for (const { type, lang, value, position } of await nodesOf(page)) {
      if (type !== 'code' || lang !== 'ts') continue;
      const block = { page, text: value, firstLine: position.start.line + 1 };
      blocks.set(fromRoot(`doc-block-${blocks.size}.ts`), block);
    }
  }
  return blocks;
}

/** What the compiler objects to, as `{ page, line, message }`. */
function compile(blocks) {
  const host = ts.createCompilerHost(OPTIONS);
  host.getCurrentDirectory = () => fromRoot();
  host.readFile = (file) => blocks.get(file)?.text ?? ts.sys.readFile(file);
  const program = ts.createProgram([...blocks.keys()], OPTIONS, host);
  return ts.getPreEmitDiagnostics(program).map(({ file, start, messageText }) => {
    const { page = file?.fileName ?? '', firstLine = 1 } = blocks.get(file?.fileName) ?? {};
    const line = firstLine + (file?.getLineAndCharacterOfPosition(start).line ?? 0);
    return { page, line, message: ts.flattenDiagnosticMessageText(messageText, '\n') };
  });
}

const SAMPLE = `\`\`\`ts
import { getBalancedClient } from 'thriftkeeper/client';
import { UserService } from './gen-nodejs/user.js';
const users = await getBalancedClient(UserService);
await users.getUser('7');
\`\`\`

- In a list:

  \`\`\`ts
  users;
  \`\`\`

\`\`\`js
not compiled
\`\`\`
`;

describe('the TypeScript blocks of the docs', function () {
  this.timeout(120_000);
  let sample, problems;

  before(async () => {
    sample = join(tempDir({ 'sample.md': SAMPLE }), 'sample.md');
    const pages = [...pagesIn(fromRoot()), ...pagesIn(fromRoot('docs'))];
    problems = compile(await blocksOf([...pages, sample]));
  });

  it('compile under strict', () => {
    const lines = problems
      .filter(({ page }) => page !== sample)
      .map(({ page, line, message }) => `${relative(fromRoot(), page)}:${line}: ${message}`);
    assert.ok(lines.length === 0, `\n${lines.join('\n')}`);
  });

  it('are checked each alone, against the real types, with mistakes named by line', () => {
    const found = problems.filter(({ page }) => page === sample);
    assert.match(
      found.map(({ line, message }) => `${line}: ${message}`).join('\n'),
      /^5: Argument of type 'string' .*\n11: Cannot find name 'users'.*$/,
    );
  });
});
