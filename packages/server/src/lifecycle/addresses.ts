import { isLoopback } from '#support';
import type { ServerSettings } from '../config/options.js';

export interface Hosts {
  /** `undefined` for all interfaces. */
  readonly listen: string | undefined;
  readonly advertised: string;
}

const WILDCARDS = ['0.0.0.0', '::'];

/** The host to advertise, where the settings name one. */
export function namedHost({ host, advertise }: ServerSettings): string | undefined {
  return advertise?.host ?? (host !== undefined && !WILDCARDS.includes(host) ? host : undefined);
}

/**
 * `towardsRegistry` is the local address of the connection to the registry: on a machine with
 * several, the one that the rest of the fleet most likely reaches.
 */
export function chooseHosts(settings: ServerSettings, towardsRegistry: string | undefined): Hosts {
  const { host, registry } = settings;
  const known = namedHost(settings) ?? towardsRegistry;
  const advertised = known ?? '127.0.0.1';
  if (registry === false && known === undefined) return { listen: host, advertised };
  return { listen: host ?? (isLoopback(advertised) ? advertised : undefined), advertised };
}
