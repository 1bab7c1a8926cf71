import { z } from 'zod';
import type { Logger } from '#interface';
import { errorText } from '#support';
import { mirrorFolder, paths, readJson, type RegistryLease, type Subscription } from '#store';
import type { MonitorTarget } from './monitor-link.js';

const targetRule = z.object({ url: z.url({ protocol: /^https?$/ }), token: z.string() });

export function watchMonitors(
  { store }: RegistryLease,
  listener: (monitors: readonly MonitorTarget[]) => void,
  logger: Logger,
): Subscription {
  const watch = mirrorFolder(
    store,
    {
      path: paths.monitors,
      data: 'once',
      parse: (_, { data }) => readJson(targetRule, data),
      logger,
    },
    (monitors) => listener([...monitors.values()]),
  );
  watch.ready.catch((error: unknown) =>
    logger.debug(`No monitors are followed: ${errorText(error)}`),
  );
  return watch;
}
