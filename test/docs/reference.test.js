// The manual names all that a user can set or type, and shows no command that does not exist.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { commands } from '../../packages/cli/dist/commands/index.js';
import { addRegistrySecurityOptions } from '../../packages/cli/dist/flags/registry-security-flags.js';
import { KNOWN_SETTINGS } from '../../packages/settings/dist/known-settings.js';
import { fromRoot } from '../kit/index.js';
import { describeCommands } from '../release/command-line.js';
import { nodesOf, pagesIn } from './markdown.js';

const REPORT = fromRoot('docs/api-report.md');

describe('the manual', () => {
  const typed = describeCommands([...commands, addRegistrySecurityOptions]);
  /** Each span and block of code in its pages. */
  let code, words;
  before(async () => {
    const pages = [fromRoot('README.md'), ...pagesIn(fromRoot('docs'))];
    const nodes = await Promise.all(pages.filter((page) => page !== REPORT).map(nodesOf));
    code = nodes
      .flat()
      .filter(({ type }) => type === 'code' || type === 'inlineCode')
      .map(({ value }) => value);
    words = new Set(code.join(' ').match(/[\w-]+/g));
  });

  function assertNamed(names) {
    assert.notEqual(names.length, 0);
    assert.deepEqual(
      [...new Set(names)].filter((name) => !words.has(name)),
      [],
    );
  }

  it('names every setting', () => assertNamed(Object.keys(KNOWN_SETTINGS)));

  it('names every command and long flag', () => {
    assertNamed(Object.keys(typed).flatMap((command) => command.split(' ')));
    const flags = Object.values(typed).flatMap(({ flags }) => Object.keys(flags));
    assertNamed(flags.filter((flag) => flag.startsWith('--')));
  });

  it('names every public function and option', () => {
    const report = readFileSync(REPORT, 'utf8');
    const captured = (text, pattern) => [...text.matchAll(pattern)].map(([, part]) => part);
    assertNamed(captured(report, /^function (\w+)/gm));
    const bodies = captured(report, /^interface \w+(?:Options|Limits)\b([^]*?)^}/gm);
    assertNamed(captured(bodies.join('\n'), /^ +(?:readonly )?(\w+)\??[:(]/gm));
  });

  it('shows only commands and flags that exist', () => {
    const lines = code.join('\n').match(/(?<=(?:^|npx )thriftkeeper )[a-z][^#\n]*/gm);
    const wrong = lines.filter((line) => {
      const [first, second] = line.split(' ');
      const command = typed[`${first} ${second}`] ?? typed[first];
      const flags = line.match(/(?<= )--?[a-zA-Z][\w-]*/g) ?? [];
      return !command || flags.some((flag) => flag !== '--help' && !(flag in command.flags));
    });
    assert.deepEqual(wrong, []);
  });
});
