/** The option `settings: true`, which gives any part of a process the settings of `bootstrap`. */
import { z } from 'zod';
import type { Logger } from '#interface';
import { checkOptions, defaultApp, defaultLogger, optionRules } from '#support';
import { registryRule, type Registry } from '#store';
import { warnOnce } from './file-warnings.js';
import type { SettingName } from './known-settings.js';
import { defined, resolveSettings, type SettingValues } from './load-settings.js';
import { readConfiguredSettings } from './open-configuration.js';

interface Options {
  readonly settings?: boolean;
  readonly registry?: string | Registry | false;
  readonly logger?: Logger;
}

export interface SettingsUse<Given> {
  /** For messages, such as `startServer`. */
  readonly caller: string;
  /** The setting behind each option. */
  readonly names: { readonly [Option in keyof Given]?: SettingName };
  /** It uses no registry, so only the environment and the file count. */
  readonly local?: boolean;
  /** In an outage it may start with no saved configuration, as it may with no saved policy. */
  readonly lenient?: boolean;
}

/** The options that are needed before the caller has checked its own. */
const earlyRules = z.object({
  registry: registryRule.optional(),
  logger: optionRules.logger.default(() => defaultLogger),
});

/** Whether any part of the process has asked for the settings, so that a YAML file counts. */
let inUse = false;

/**
 * Calls `start` with the options as given or, with `settings: true`, with the rest filled in. The
 * connection that read the stored configuration stays open meanwhile, for `start` to go on with.
 */
export async function withSettings<Given extends Options, Result>(
  given: Given,
  { caller, names, local, lenient }: SettingsUse<Given>,
  start: (options: Given) => Promise<Result>,
): Promise<Result> {
  if (given?.settings !== true) return start(given);
  inUse = true;
  const { registry, logger } = checkOptions(caller, earlyRules, {
    registry: given.registry || undefined,
    logger: given.logger,
  });
  const pairs = Object.entries(names) as [keyof Given, SettingName][];
  const code = Object.fromEntries(pairs.map(([option, name]) => [name, given[option]]));
  // Whatever is wrong with a name is for `start` to say.
  const named = [code.app, code.group].every(
    (name) => name === undefined || typeof name === 'string',
  );
  if (!named) return start(given);

  const only = pairs.map(([, name]) => name);
  const resolve = resolveSettings({ ...code, registry, logger, settings: true }, only);
  const filled = (values: SettingValues): Given => ({
    ...given,
    ...defined(Object.fromEntries(pairs.map(([option, name]) => [option, values[name]]))),
  });
  if (local) return start(filled(resolve()));
  const { first, stop } = await readConfiguredSettings(resolve, logger, { lenient });
  try {
    return await start({ ...filled(first), registry: first.registry });
  } finally {
    await stop();
  }
}

const silent: Logger = { error() {}, warn() {}, info() {}, debug() {} };

/** Warns a client without `settings` whose default group or application is not the configured one. */
export function warnOfUnusedSettings(
  service: string,
  given: { readonly group?: string; readonly app?: string },
  logger: Logger,
): void {
  let configured: SettingValues;
  try {
    configured = resolveSettings({ logger: silent, settings: inUse || undefined }, [])();
  } catch {
    // This client does not use the settings, so what is wrong with them must not stop it.
    return;
  }
  const differing = Object.entries({ group: 'default', app: defaultApp() })
    .map(([name, used]) => ({ name: name as 'group' | 'app', used }))
    .filter(({ name, used }) => given[name] === undefined && configured[name] !== used)
    .map(
      ({ name, used }) =>
        `the ${name} "${used}", while this process is configured for "${configured[name]}"`,
    );
  if (differing.length === 0) return;
  warnOnce(
    logger,
    `The client of ${service} uses ${differing.join(', and ')}. Pass settings: true to follow the settings, or name what you mean in the client's options.`,
  );
}
