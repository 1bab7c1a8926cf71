import type { Command } from 'commander';
import { examples } from '../terminal/help-examples.js';
import { jsonOption, plain, printJson } from '../terminal/output.js';
import {
  addTargetOptions,
  clientOptionsOf,
  findService,
  servicesInIdl,
  type TargetFlags,
} from '../target/target-flags.js';

export function describe(program: Command): void {
  const command = program
    .command('describe')
    .description("print a service's methods and types, as a running server gives them")
    .argument(
      '[service]',
      'Service, or Service.method; without it, the services at --address or in --idl',
    )
    .addOption(jsonOption());
  addTargetOptions(command)
    .addHelpText(
      'after',
      examples(
        'describe UserService',
        'describe UserService.getUser --json',
        'describe --address 127.0.0.1:9090',
      ),
    )
    .action(run);
}

async function run(
  target: string | undefined,
  flags: TargetFlags & { json?: boolean },
  command: Command,
): Promise<void> {
  const { findMethod, listServicesAt } = await import('#client');
  const { isStoreError } = await import('#store');
  const { onlyMethod, schemaText } = await import('../terminal/schema-text.js');
  const options = await clientOptionsOf(flags, command);
  if (target === undefined) {
    const { idl, address } = flags;
    if (idl === undefined && address === undefined) {
      command.error('error: name a service. To see them: thriftkeeper ls');
    }
    const names = idl
      ? (await servicesInIdl(flags)).map(({ name }) => name)
      : await listServicesAt(address!, options);
    return flags.json ? printJson(names) : console.log(plain(names.join('\n')));
  }

  // A service's name may have dots too, so the whole of it is tried first.
  const dot = target.lastIndexOf('.');
  const schema = await findService(target, flags, options).then(
    (service) => service.schema,
    async (error: unknown) => {
      if (dot <= 0 || isStoreError(error, 'DISCONNECTED')) throw error;
      const service = await findService(target.slice(0, dot), flags, options);
      return onlyMethod(service.schema, findMethod(service, target.slice(dot + 1)));
    },
  );
  if (flags.json) printJson(schema);
  else console.log(plain(schemaText(schema)));
}
