import { Option, type Command } from 'commander';
import type { Role, User, Users } from '#governance';
import { examples } from '../terminal/help-examples.js';
import { jsonOption, printJson, printTable } from '../terminal/output.js';
import { registryOption, withGovernance, type RegistryFlags } from '../flags/registry-flags.js';
import { secretOf } from '../terminal/standard-input.js';

interface Flags extends RegistryFlags {
  readonly json?: boolean;
  readonly role?: Role;
  readonly password?: string | true;
}

const roleOption = (): Option =>
  new Option(
    '--role <role>',
    'a viewer reads, an operator also calls and edits, an admin also keeps users',
  ).choices(['viewer', 'operator', 'admin']);

const passwordOption = (): Option =>
  new Option('--password [password]', 'with no value, it is asked for or read from standard input');

const passwordOf = (given: Flags['password']): Promise<string | undefined> =>
  secretOf(given === true ? '-' : given, 'Password');

export function user(program: Command): void {
  const parent = program
    .command('user')
    .description("keep the console's users")
    .addHelpText('after', examples('user add root --role admin', 'user list'));
  /** Each prints the users as they then are. */
  const add = (
    usage: string,
    text: string,
    samples: string[],
    work: (users: Users, name: string, flags: Flags, command: Command) => Promise<unknown>,
  ): Command => {
    const command = parent.command(usage).description(text);
    return command
      .addOption(registryOption())
      .addOption(jsonOption())
      .addHelpText('after', examples(...samples.map((sample) => `user ${sample}`)))
      .action(() => {
        const flags = command.opts<Flags>();
        return withGovernance(flags, async ({ users }) => {
          await work(users, command.args[0]!, flags, command);
          print(await users.list(), flags);
        });
      });
  };

  add('list', 'list the users and their roles', ['list --json'], () => Promise.resolve());
  add(
    'add <name>',
    'add a user',
    ['add root --role admin', 'add on-call --role operator < password.txt'],
    async (users, name, { role, password = true }) =>
      users.add(name, { role: role!, password: (await passwordOf(password))! }),
  )
    .addOption(roleOption().default('viewer'))
    .addOption(passwordOption());
  add(
    'set <name>',
    "change a user's role or password",
    ['set on-call --role viewer', 'set root --password'],
    async (users, name, { role, password }, command) => {
      if (!role && password === undefined) command.error('error: give --role or --password.');
      return users.update(name, { role, password: await passwordOf(password) });
    },
  )
    .addOption(roleOption())
    .addOption(passwordOption());
  add('remove <name>', 'remove a user, and end their logins', ['remove on-call'], (users, name) =>
    users.remove(name),
  );
}

function print(users: readonly User[], { json }: Flags): void {
  if (json) return printJson(users);
  if (users.length === 0) {
    return console.log(
      'There is no user. Add the first with: thriftkeeper user add NAME --role admin',
    );
  }
  printTable(
    ['USER', 'ROLE', 'PASSWORD SET'],
    users.map(({ name, role, passwordSetAt }) => [
      name,
      role,
      new Date(passwordSetAt).toISOString(),
    ]),
  );
}
