import { InvalidArgumentError, type Command } from 'commander';
import type { ServicePolicyChange } from '#governance';
import { cautionIfLast } from './cautions.js';
import { withCatalogue } from '../target/find-service.js';
import { flagValue, readAddress } from '../flags/flag-values.js';
import { examples } from '../terminal/help-examples.js';
import { jsonOption, plain, printJson } from '../terminal/output.js';
import {
  commandLogger,
  groupOption,
  registryOption,
  withGovernance,
  type RegistryFlags,
} from '../flags/registry-flags.js';

type Change = NonNullable<ServicePolicyChange['instances']>[string];

export function instance(program: Command): void {
  const sample = (name: string, rest = ''): string =>
    `instance ${name} UserService 10.0.0.5:9090${rest}`;
  const parent = program
    .command('instance')
    .description("change an instance's weight, or take it out of rotation")
    .addHelpText('after', examples(sample('disable'), sample('weight', ' 10'), 'ls UserService'));
  const add = (name: string, text: string, change: (weight: number) => Change): Command => {
    const command = parent
      .command(name)
      .description(text)
      .argument('<service>')
      .argument('<host:port>', 'as ls shows it')
      .addOption(registryOption())
      .addOption(groupOption())
      .addOption(jsonOption())
      .addHelpText('after', examples(sample(name, name === 'weight' ? ' 10' : '')));
    return command.action(() => run(command, change(command.processedArgs[2] as number)));
  };
  add('disable', 'stop calls to it, and leave it running', () => ({ enabled: false }));
  add('enable', 'put it back in rotation', () => ({ enabled: true }));
  add('weight', 'set its share of calls', (weight) => ({ weight })).argument(
    '<weight>',
    'relative to the others, which have 100 unless they say otherwise',
    readWeight,
  );
  add('reset', 'put it in rotation with its own weight', () => null);
}

function readWeight(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('A weight is a number, 0 or more.');
}

async function run(command: Command, change: Change): Promise<void> {
  const flags = command.opts<RegistryFlags & { json?: boolean }>();
  const [service, typed] = command.args as [string, string];
  const address = (await flagValue(command, 'the instance', typed, readAddress))!;
  await withGovernance(flags, async (governance, { group }) => {
    const policy = governance.servicePolicy({ group, service });
    const { value } = await policy.update({ instances: { [address]: change } });
    const { weight, enabled = true } = value.instances[address] ?? {};
    const entry = await withCatalogue({ ...flags, group }, (found) => found.service(service));
    if (change !== null && !entry?.providers.some((provider) => provider.address === address)) {
      commandLogger.warn(
        `${address} is not registered as ${service} now. The rule is stored, and applies to any instance at that address.`,
      );
    }
    const stopsCalls = change?.enabled === false || change?.weight === 0;
    const caution = stopsCalls && cautionIfLast(entry, value, address);
    if (caution) commandLogger.warn(caution);
    if (flags.json) return printJson({ group, service, address, weight, enabled });
    const share = weight === undefined ? 'its own weight' : `weight ${weight}`;
    console.log(
      plain(`${service} at ${address} is ${enabled ? 'in' : 'out of'} rotation, with ${share}.`),
    );
  });
}
