import { isDeepStrictEqual } from 'node:util';
import type { Logger } from '#interface';
import { callListener, checkOptions, errorText, strictOptions } from '#support';
import {
  accessRules,
  acquireRegistry,
  followDocument,
  unreachableError,
  whileConnected,
} from '#store';
import { configurationDocument } from './configuration.js';
import {
  publicSettings,
  resolveSettings,
  settingsRules,
  type Settings,
  type SettingsOptions,
  type SettingValues,
} from './load-settings.js';
import { parseProperties } from './properties.js';
import type { Source } from './read-layer.js';

/** An application's local file, with its group's and then its own stored configuration on top. */
export interface Configuration extends AsyncDisposable {
  /** As they are now. An outage changes nothing. */
  readonly values: Readonly<Record<string, string>>;
  /** What `loadSettings` gives, with the stored configuration overriding the file. */
  readonly settings: Settings;
  on(event: 'change', listener: (values: Readonly<Record<string, string>>) => void): this;
  off(event: 'change', listener: (values: Readonly<Record<string, string>>) => void): this;
  close(): Promise<void>;
}

type Resolve = ReturnType<typeof resolveSettings>;

/**
 * Resolves, once the stored configuration has been read, to that and a way to stop. `onChange` has
 * each later valid one.
 */
export async function readConfiguredSettings(
  resolve: Resolve,
  logger: Logger,
  onChange: (settings: SettingValues) => void = () => {},
): Promise<{ first: SettingValues; stop: () => Promise<void> }> {
  const { registry, group, app } = resolve();
  const lease = await acquireRegistry(registry, { logger });
  const sources: Source[] = [];
  let started = false;
  const watches = [undefined, app].map((owner, level) => {
    const document = configurationDocument(group, owner);
    const origin = `In the registry, ${document.title}`;
    return followDocument(
      lease.store,
      document,
      ({ value }) => {
        // A reset stores an empty text, so a node that has vanished is an accident.
        if (!value && started) return;
        const before = sources[level]!;
        sources[level] = { origin, kind: 'registry', values: parseProperties(value?.text ?? '') };
        try {
          if (started) onChange(resolve(sources));
        } catch (error) {
          sources[level] = before;
          logger.warn(`${errorText(error)} The last good configuration stays.`);
        }
      },
      logger,
    );
  });
  const stop = (): Promise<void> => {
    for (const watch of watches) watch.close();
    return lease.release();
  };
  try {
    const reads = Promise.all(watches.map(({ ready }) => ready));
    if (!(await whileConnected(lease.store, reads))) throw unreachableError(lease);
    started = true;
    return { first: resolve(sources), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

const rules = strictOptions({ ...settingsRules, logger: accessRules.logger });

/** Reads settings as `loadSettings` does, then follows what the registry stores for the application. */
export async function openConfiguration(
  options: SettingsOptions & { readonly logger?: Logger } = {},
): Promise<Configuration> {
  const { logger, ...checked } = checkOptions('openConfiguration', rules, options);
  const listeners = new Set<Parameters<Configuration['on']>[1]>();
  let settings: Settings | undefined;
  const { first, stop } = await readConfiguredSettings(resolveSettings(checked), logger, (next) => {
    if (isDeepStrictEqual(next.values, settings?.values)) return;
    settings = publicSettings(next);
    const { values } = settings;
    for (const listener of listeners)
      callListener(logger, 'the configuration', () => listener(values));
  });
  settings ??= publicSettings(first);
  const configuration: Configuration = {
    get values() {
      return settings!.values;
    },
    get settings() {
      return settings!;
    },
    on(_event, listener) {
      listeners.add(listener);
      return configuration;
    },
    off(_event, listener) {
      listeners.delete(listener);
      return configuration;
    },
    close: stop,
    [Symbol.asyncDispose]: stop,
  };
  return configuration;
}
