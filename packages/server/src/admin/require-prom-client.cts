import type { AggregatorRegistry } from 'prom-client';

/**
 * Only the part that sums and prints metrics. The library's entry also brings its collectors,
 * which need OpenTelemetry's API to be installed.
 */
export = (): typeof AggregatorRegistry =>
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  require('prom-client/lib/cluster.js') as typeof AggregatorRegistry;
