import { Option } from 'commander';

/** `-I DIR`, for every command that reads IDL. Its value is `include: string[] | undefined`. */
export function includeOption(): Option {
  return new Option(
    '-I, --include <dir>',
    'another folder to look for includes in; repeatable',
  ).argParser((dir, dirs: string[] | undefined) => [...(dirs ?? []), dir]);
}

/** For every command that reads IDL. Its value is `allowNegKeys: true | undefined`. */
export function allowNegKeysOption(): Option {
  return new Option('--allow-neg-keys', 'keep field ids that are zero or negative');
}
