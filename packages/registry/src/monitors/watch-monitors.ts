import { z } from 'zod';
import { errorText, type Logger } from '#interface';
import type { RegistryLease } from '../connection.js';
import type { Subscription } from '../documents/follow-document.js';
import { mirrorFolder } from '../folder-mirror.js';
import { paths } from '../paths.js';
import { readJson } from '../read-json.js';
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
