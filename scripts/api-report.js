// Writes docs/api-report.md from the built declarations: `node scripts/api-report.js [--check] [ROOT]`.
// With --check it writes nothing, and fails if the report is stale.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { readPublicApi } from './public-api.js';

const { values, positionals } = parseArgs({
  options: { check: { type: 'boolean' } },
  allowPositionals: true,
});
const root = resolve(positionals[0] ?? join(import.meta.dirname, '..'));
const filepath = join(root, 'docs/api-report.md');

const INTRODUCTION = `# API report

Every name that the package exports, with its declaration. \`npm run api\` writes this page, and CI
fails when it is stale, so a change to the public API shows up in review.`;

const codeBlock = (items) =>
  `\`\`\`typescript\n${items.map(({ text }) => text).join('\n\n')}\n\`\`\``;
const names = (items) => items.map(({ name }) => `\`${name}\``).join(', ');

function section({ entry, exported, reached }) {
  const declared = exported.filter(({ text }) => text);
  const parts = [`## ${entry}`, `Exports ${names(exported) || 'nothing'}.`];
  for (const home of new Set(exported.flatMap(({ declaredIn }) => declaredIn ?? []))) {
    parts.push(
      `Declared under ${home}: ${names(exported.filter((item) => item.declaredIn === home))}.`,
    );
  }
  if (declared.length > 0) parts.push(codeBlock(declared));
  if (reached.length > 0) parts.push('Reached from these, and not exported:', codeBlock(reached));
  return parts.join('\n\n');
}

try {
  const { entries, anys } = readPublicApi(root);
  if (anys.length > 0) throw new Error(`The public API has "any" in:\n${anys.join('\n')}`);
  const text = [INTRODUCTION, ...entries.map(section)].join('\n\n');
  const report = await format(text, { ...(await resolveConfig(filepath)), filepath });
  if (!values.check) writeFileSync(filepath, report);
  else if (!existsSync(filepath) || readFileSync(filepath, 'utf8') !== report) {
    throw new Error('docs/api-report.md is stale. Run "npm run api" and commit the result.');
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
