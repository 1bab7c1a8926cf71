import { didYouMean } from '#interface';
import type { Catalogue, ServiceEntry } from '#registry';
import { commandLogger, registryOf, type RegistryFlags } from './registry-flags.js';

export async function withCatalogue<T>(
  flags: RegistryFlags,
  work: (catalogue: Catalogue, address: string) => Promise<T> | T,
): Promise<T> {
  const { openCatalogue } = await import('#registry');
  const registry = await registryOf(flags);
  const catalogue = await openCatalogue({ registry, group: flags.group, logger: commandLogger });
  try {
    return await work(catalogue, registry.address);
  } finally {
    await catalogue.close();
  }
}

/** Why a service is not in `group`, with the name or group that may have been meant. */
export function notFound(all: readonly ServiceEntry[], name: string, group?: string): Error {
  const live = all.filter(({ online }) => online);
  const elsewhere = live.find((service) => service.name === name);
  const advice = elsewhere
    ? ` It runs in another group: add --group ${elsewhere.group}`
    : didYouMean(
        name,
        live.map((service) => service.name),
      ) || ' To see what runs: thriftkeeper ls';
  const where = group === undefined ? '' : ` in group "${group}"`;
  return new Error(`There is no instance of "${name}"${where}.${advice}`);
}
