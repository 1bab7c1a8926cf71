import { dialectOf } from '#wire';
import { usualDialect, type Instance } from '#discovery';
import type { ClientSettings } from '../options/client-options.js';
import type { Target } from './transport.js';

/** How a client with these settings speaks to this instance. */
export function dialectFor(
  instance: Instance,
  settings: ClientSettings,
): Pick<Target, 'dialect' | 'multiplexed' | 'speaksExtensions'> {
  const ours = instance.protocol !== undefined;
  const usual = settings.layout ? usualDialect(settings.layout).transport : 'buffered';
  const transport = settings.transport ?? (ours ? 'header' : usual);
  const dialect = dialectOf({ transport, protocol: settings.protocol });
  return {
    dialect,
    multiplexed: ours || Boolean(settings.multiplexed),
    speaksExtensions: ours && dialect.concurrent,
  };
}
