import { didYouMean } from '#support';
import type { Catalogue, ServiceEntry } from '#discovery';
import {
  commandLogger,
  registryOf,
  settingsOf,
  type RegistryFlags,
} from '../flags/registry-flags.js';

export async function withCatalogue<T>(
  flags: RegistryFlags,
  work: (catalogue: Catalogue, address: string) => Promise<T> | T,
): Promise<T> {
  const { openCatalogue } = await import('#discovery');
  const registry = await registryOf(flags);
  const catalogue = await openCatalogue({ registry, group: flags.group, logger: commandLogger });
  try {
    return await work(catalogue, registry.address);
  } finally {
    await catalogue.close();
  }
}

/**
 * Why the service cannot be called, if it has no instance. Ask before opening a client, which would
 * list itself as a consumer, and so leave a mistyped name in the catalogue for good.
 */
export async function whyAbsent(name: string, flags: RegistryFlags): Promise<Error | undefined> {
  const { acquireRegistry, paths } = await import('#store');
  const { registry, group } = await settingsOf(flags);
  const lease = await acquireRegistry(registry, { logger: commandLogger, allowOffline: true });
  try {
    if (lease.store.state !== 'connected') return undefined;
    if ((await lease.store.children(paths.providers(group, name)))?.length) return undefined;
    const all = await withCatalogue({ registry: flags.registry }, (found) => found.services());
    return notFound(all, name, group);
  } finally {
    await lease.release();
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
