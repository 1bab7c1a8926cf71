import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { commands } from './commands/index.js';
import { checkSharedFlags } from './flags/flag-values.js';
import { addRegistrySecurityOptions } from './flags/registry-security-flags.js';

const { version } = createRequire(import.meta.url)('../../../package.json') as { version: string };

/**
 * Runs the command line, and gives its exit code: 0 done, 1 failed, 2 wrong usage. A command fails
 * by throwing or by setting `process.exitCode`, and reports wrong usage with `command.error()` or
 * commander's `InvalidArgumentError`.
 */
export async function main(args: readonly string[]): Promise<number> {
  const program = new Command('thriftkeeper')
    .description('Thrift services for Node.js, with discovery and governance on ZooKeeper')
    .version(version)
    // Leaves `--version` after a command to that command.
    .enablePositionalOptions()
    .showHelpAfterError('Add --help for usage and examples.')
    .hook('preAction', (_program, command) => checkSharedFlags(command))
    .exitOverride();
  for (const addCommand of commands) addCommand(program);
  addRegistrySecurityOptions(program);

  // A reader that has seen enough, such as `head`, is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });
  try {
    await program.parseAsync(args, { from: 'user' });
    return Number(process.exitCode ?? 0);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    const { printFailure } = await import('./terminal/print-failure.js');
    printFailure(error);
    return 1;
  }
}
