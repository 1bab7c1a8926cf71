import { spawnSync } from 'node:child_process';
import { findOnPath } from '../packages/cli/dist/local-zookeeper/index.js';

const thisMachine = {
  has: (program) => findOnPath(program) !== undefined,
  isRoot: process.getuid?.() === 0,
  canPrompt: process.stdin.isTTY === true,
  mayInstall: !process.env.THRIFTKEEPER_NO_INSTALL,
  say: console.error,
  run([command, ...args]) {
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    return spawnSync(command, args, { env, stdio: ['inherit', 2, 2] }).status === 0;
  },
};

function installCommands(manager, packages, { isRoot }) {
  if (packages.length === 0) return [];
  if (manager === 'brew') return [['brew', 'install', ...packages]];
  const apt = isRoot ? ['apt-get'] : ['sudo', 'apt-get'];
  return [
    [...apt, 'update', '-qq'],
    [...apt, 'install', '-y', '-qq', '--no-install-recommends', ...packages],
  ];
}

const missingOf = (peers) => peers.filter((peer) => !peer.isPresent());
const namesOf = (peers) => peers.map((peer) => peer.name).join(', ');

/** Installs the peers that are missing, saying so first, or throws with what the user must do. */
export function installMissing(peers, machine = thisMachine) {
  let missing = missingOf(peers);
  if (missing.length === 0) return;

  const manager = machine.has('apt-get') ? 'apt' : machine.has('brew') ? 'brew' : undefined;
  const commands = () =>
    installCommands(manager, [...new Set(missing.flatMap((peer) => peer[manager] ?? []))], machine);
  const asText = () =>
    commands()
      .map((words) => words.join(' '))
      .join(' && ');
  const hasRights = () =>
    manager === 'brew' ||
    machine.isRoot ||
    (machine.has('sudo') && (machine.canPrompt || machine.run(['sudo', '-n', 'true'])));

  let installed = false;
  if (commands().length > 0 && machine.mayInstall && hasRights()) {
    machine.say(`The tests need ${namesOf(missing)}. Installing with:\n  ${asText()}`);
    // One unreachable source fails the update, and the install may work all the same.
    installed = commands().map(machine.run).at(-1);
    missing = missingOf(missing);
    if (missing.length === 0) return;
  }

  const lines = [`The tests cannot run without ${namesOf(missing)}.`];
  if (!installed && commands().length > 0) lines.push('Run this, then try again:', `  ${asText()}`);
  for (const peer of missing) {
    if (installed || !peer[manager]) lines.push(`For ${peer.name}: ${peer.byHand}.`);
  }
  throw new Error(lines.join('\n'));
}
