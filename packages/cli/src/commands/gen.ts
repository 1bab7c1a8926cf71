import type { Command } from 'commander';
import { examples } from '../terminal/help-examples.js';
import { includeOption } from '../flags/include-option.js';

interface Flags {
  readonly out: string;
  readonly include?: string[];
  readonly js?: boolean;
  readonly watch?: boolean;
}

export function gen(program: Command): void {
  program
    .command('gen')
    .description('generate TypeScript or JavaScript modules from Thrift IDL')
    .argument('<file-or-dir...>', '.thrift files, or folders to search for them')
    .requiredOption('-o, --out <dir>', 'the folder to write to')
    .addOption(includeOption())
    .option('--js', 'write .js (ESM) and .d.ts files in place of .ts')
    .option('-w, --watch', 'keep running, and generate again when the IDL changes')
    .addHelpText(
      'after',
      examples(
        'gen idl/user.thrift --out gen-nodejs',
        'gen idl --out gen-nodejs --js -I ../shared-idl',
        'gen idl --out gen-nodejs --watch',
      ),
    )
    .action(run);
}

async function run(inputs: string[], { out, include, js, watch }: Flags): Promise<void> {
  const { generate, watchIdl } = await import('#codegen');
  const { printFailure } = await import('../terminal/print-failure.js');
  const build = (system?: Parameters<typeof generate>[1]): void => {
    const { changed, warnings } = generate({ inputs, out, includeDirs: include, js }, system);
    for (const warning of warnings) console.error(`${warning}\n`);
    for (const file of changed) console.log(`Wrote ${file}`);
    if (changed.length === 0) console.log(`${out} is up to date.`);
  };
  if (!watch) return build();
  watchIdl(inputs, (system) => {
    try {
      build(system);
    } catch (error) {
      printFailure(error);
    }
    console.log('Watching for changes. Press Ctrl+C to stop.');
  });
}
