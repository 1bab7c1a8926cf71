import type { Command } from 'commander';
import type { Consumer, Provider } from '#discovery';
import { withCatalogue } from '../target/find-service.js';
import { examples } from '../terminal/help-examples.js';
import { interrupted } from '../terminal/interrupted.js';
import { plain, printJson } from '../terminal/output.js';
import { groupOption, registryOption, type RegistryFlags } from '../flags/registry-flags.js';

export function watch(program: Command): void {
  program
    .command('watch')
    .description('print providers and consumers as they come and go, until Ctrl-C')
    .argument('[service]', 'only those of this service')
    .addOption(registryOption())
    .addOption(groupOption('all'))
    .option('--json', 'print one JSON object on each line')
    .addHelpText('after', examples('watch', 'watch UserService --json'))
    .action(run);
}

function summary(member: Provider | Consumer): string {
  const { role, group, service, app, version } = member;
  const where = role === 'provider' ? member.address : (member.host ?? '-');
  return `${role} ${group}/${service} ${where} app=${app}${version ? ` version=${version}` : ''}`;
}

function run(only: string | undefined, flags: RegistryFlags & { json?: boolean }): Promise<void> {
  function print(event: string, member?: Provider | Consumer): void {
    if (member && only !== undefined && member.service !== only) return;
    const time = new Date().toISOString();
    if (flags.json) printJson({ time, event, ...member }, 0);
    else console.log(plain(`${time} ${event}${member ? ` ${summary(member)}` : ''}`));
  }
  return withCatalogue(flags, async (catalogue, address) => {
    const stopped = interrupted();
    for (const { providers, consumers } of catalogue.services()) {
      for (const member of [...providers, ...consumers]) print('present', member);
    }
    for (const event of ['up', 'down'] as const) catalogue.on(event, (it) => print(event, it));
    for (const event of ['disconnected', 'reconnected'] as const)
      catalogue.on(event, () => print(event));
    console.error(`Watching ${address}. Ctrl-C ends it.`);
    await stopped;
  });
}
