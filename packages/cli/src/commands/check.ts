import type { Command } from 'commander';
import { examples } from '../terminal/help-examples.js';
import { allowNegKeysOption, includeOption } from '../flags/include-option.js';

interface Flags {
  readonly include?: string[];
  readonly allowNegKeys?: boolean;
  readonly json?: boolean;
}

export function check(program: Command): void {
  program
    .command('check')
    .description('list the changes between two versions of IDL that break callers; exit 1 on any')
    .argument('<old>', 'the .thrift file, or the folder, that is in use')
    .argument('<new>', 'the one that is to replace it')
    .addOption(includeOption())
    .addOption(allowNegKeysOption())
    .option('--json', 'print the changes as JSON')
    .addHelpText(
      'after',
      examples('check released/user.thrift idl/user.thrift', 'check released idl --json'),
    )
    .action(run);
}

async function run(before: string, after: string, flags: Flags): Promise<void> {
  const { include: includeDirs, allowNegKeys, json } = flags;
  const { compareIdl, compileVersions } = await import('#codegen');
  const changes = compareIdl(...compileVersions(before, after, { includeDirs, allowNegKeys }));
  const count = changes.filter(({ severity }) => severity === 'breaking').length;
  if (count > 0) process.exitCode = 1;
  if (json) return console.log(JSON.stringify(changes, null, 2));
  for (const { severity, path, message } of changes)
    console.log(`${severity}: ${path}: ${message}`);
  console.log(`${count || 'No'} breaking change${count === 1 ? '' : 's'}.`);
}
