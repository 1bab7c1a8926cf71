import type { Command } from 'commander';
import { examples } from '../terminal/help-examples.js';
import { jsonOption } from '../terminal/output.js';
import { groupOption, registryOption } from '../flags/registry-flags.js';
import { addTlsOptions } from '../flags/tls-flags.js';
import type { ListFlags } from '../listing/overview.js';

export function ls(program: Command): void {
  const command = program
    .command('ls')
    .description('list services, providers, consumers, elections and jobs')
    .argument('[service]', 'list this one in full, and ask each instance for its health')
    .addOption(registryOption())
    .addOption(groupOption('all'))
    .addOption(jsonOption());
  addTlsOptions(command)
    .addHelpText('after', examples('ls --registry zk1:2181/prod', 'ls UserService', 'ls --json'))
    .action(async (service: string | undefined, flags: ListFlags) => {
      if (service === undefined) await (await import('../listing/overview.js')).listAll(flags);
      else await (await import('../listing/service.js')).listService(service, flags);
    });
}
