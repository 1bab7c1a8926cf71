import pLimit from 'p-limit';
import { errorText } from '#support';
import { acquireRegistry, readDocument } from '#store';
import type { ServiceEntry } from '#discovery';
import { routingDocument, type InstancePolicy } from '#governance';
import { checkHealth, type ClientOptions } from '#client';
import { notFound, withCatalogue } from '../target/find-service.js';
import { plain, printJson } from '../terminal/output.js';
import { commandLogger, registryOf } from '../flags/registry-flags.js';
import { tlsOf } from '../flags/tls-flags.js';
import { printSection, type ListFlags } from './overview.js';

const HEALTH_TIMEOUT_MS = 2000;
const CONCURRENT_CHECKS = 64;
const quiet = { ...commandLogger, warn() {} };

/** From the public copy, which needs no `auth` and is what clients without it obey. */
async function instancePolicies(
  { group, name }: ServiceEntry,
  flags: ListFlags,
): Promise<Readonly<Record<string, InstancePolicy>>> {
  const lease = await acquireRegistry(await registryOf(flags), { logger: commandLogger });
  try {
    const { value } = await readDocument(lease.store, routingDocument(group, name));
    return value?.instances ?? {};
  } catch (error) {
    commandLogger.warn(`Weights and rotation are shown as registered. ${errorText(error)}`);
    return {};
  } finally {
    await lease.release();
  }
}

/** One service in each group that has it, with each instance's health and policy. */
export function listService(name: string, flags: ListFlags): Promise<void> {
  return withCatalogue(flags, async (catalogue) => {
    const all = catalogue.services();
    const entries = all.filter((service) => service.name === name);
    if (entries.length === 0) throw notFound(all, name, flags.group);

    const limit = pLimit(CONCURRENT_CHECKS);
    const tls = tlsOf(flags) ?? true;
    const options: ClientOptions = { timeoutMs: HEALTH_TIMEOUT_MS, logger: quiet };
    const services = await Promise.all(
      entries.map(async (entry) => {
        const policies = await instancePolicies(entry, flags);
        const checked = entry.providers.map(async (provider) => ({
          ...provider,
          enabled: true,
          ...policies[provider.address],
          ...(await limit(checkHealth, provider.address, { ...options, tls: provider.tls && tls })),
        }));
        const providers = await Promise.all(checked);
        const foreignInstances = entry.foreignInstances?.map((it) => ({
          ...it,
          enabled: true,
          ...policies[it.address],
        }));
        return { ...entry, providers, foreignInstances };
      }),
    );
    if (flags.json) return printJson({ services });

    for (const { group, methods, providers, foreignInstances = [], consumers } of services) {
      const otherwise =
        foreignInstances.length > 0 ? 'Another stack serves it.' : 'It has no instance.';
      const offer = providers.length > 0 ? `Methods: ${methods.join(', ')}` : otherwise;
      console.log(plain(`${name} in group "${group}". ${offer}`));
      printSection(
        ['PROVIDER', 'HEALTH', 'ROTATION', 'WEIGHT', 'VERSION', 'ZONE', 'WORKERS', 'APP'],
        providers.map((it) => [
          it.address,
          it.health,
          it.enabled ? 'in' : 'out',
          it.weight,
          it.version,
          it.zone,
          it.workers,
          it.app,
        ]),
      );
      printSection(
        ['OTHER STACK', 'ROTATION', 'WEIGHT', 'VERSION', 'ZONE', 'LAYOUT'],
        foreignInstances.map((it) => [
          it.address,
          it.enabled ? 'in' : 'out',
          it.weight,
          it.version,
          it.zone,
          it.layout,
        ]),
      );
      printSection(
        ['CONSUMER', 'HOST', 'PID', 'VERSION', 'ZONE'],
        consumers.map(({ app, host, pid, version, zone }) => [app, host, pid, version, zone]),
      );
      for (const { problem } of providers) if (problem) commandLogger.warn(problem);
    }
  });
}
