import type { ProtocolName, TransportName } from '#wire';
import { usualDialect, type Instance } from '#discovery';
import type { ClientSettings } from '../options.js';

export interface Dialect {
  readonly transport: TransportName;
  readonly protocol: ProtocolName;
  readonly multiplexed: boolean;
  /** The instance is known to speak our extensions, so a connection begins with a hello. */
  readonly greets: boolean;
}

export function dialectFor(instance: Instance, settings: ClientSettings): Dialect {
  const ours = instance.protocol !== undefined;
  const usual = settings.layout ? usualDialect(settings.layout).transport : 'buffered';
  const transport = settings.transport ?? (ours ? 'header' : usual);
  return {
    transport,
    protocol: settings.protocol,
    multiplexed: ours || Boolean(settings.multiplexed),
    greets: ours && transport === 'header',
  };
}
