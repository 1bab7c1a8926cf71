import { cpSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fromRoot, run, startProgram, tempDir } from '../kit/index.js';

const { peerDependencies } = JSON.parse(readFileSync(fromRoot('package.json'), 'utf8'));

/** The optional peer that telemetry needs, as `npm install` takes it. */
export const OPENTELEMETRY = `@opentelemetry/api@${peerDependencies['@opentelemetry/api']}`;

/** What a user's shell has: none of the checkout's programs, and no trace of `npm test` or a hook. */
function usersEnv(more) {
  const traces = Object.keys(process.env).filter((name) =>
    /^(npm_(package|lifecycle)_|npm_config_local_prefix|GIT_(DIR|INDEX_FILE|WORK_TREE)|NODE_PATH)/.test(
      name,
    ),
  );
  return {
    ...Object.fromEntries(traces.map((name) => [name, undefined])),
    PATH: process.env.PATH.split(delimiter)
      .filter((folder) => !folder.endsWith(join('node_modules', '.bin')))
      .join(delimiter),
    // As variables, so that they also reach the installs that npm and the set-up start.
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
    ...more,
  };
}

/** A terminal in `dir`. `run` throws if its program fails, and gives the standard output. */
export function terminalIn(dir) {
  return {
    dir,
    async run(command, args, env) {
      return (await run(command, args, { cwd: dir, env: usersEnv(env), check: true })).stdout;
    },
    start: (command, args, env) => startProgram(command, args, { cwd: dir, env: usersEnv(env) }),
  };
}

/** A new git repository of the working tree's tracked and unignored files. */
export async function snapshotRepository() {
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const names = (await terminalIn(fromRoot()).run('git', list)).split('\0').filter(Boolean);
  const repository = terminalIn(tempDir());
  for (const name of names.filter((name) => existsSync(fromRoot(name)))) {
    cpSync(fromRoot(name), join(repository.dir, name));
  }
  const settings = ['user.name=test', 'user.email=test@localhost', 'commit.gpgsign=false'];
  const git = (...args) => repository.run('git', [...settings.flatMap((s) => ['-c', s]), ...args]);
  await git('init', '--quiet');
  await git('add', '--all');
  await git('commit', '--quiet', '--message', 'Snapshot');
  return repository;
}

/** An empty project, with `specs` installed in it. */
export async function projectWith(...specs) {
  const project = terminalIn(
    tempDir({ 'package.json': '{ "name": "outside", "type": "module" }' }),
  );
  await project.run('npm', ['install', '--prefer-offline', ...specs]);
  return project;
}
