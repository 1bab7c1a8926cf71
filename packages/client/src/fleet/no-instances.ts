import type { Failure } from '#wire';
import type { ConsumerRules } from '#governance';
import type { ClientSettings } from '../options.js';
import type { Endpoint } from './endpoint.js';
import { inRange } from './rotation.js';

/** Says why a call has nowhere to go. */
export function noInstances(
  endpoints: readonly Endpoint[],
  settings: ClientSettings,
  rules: ConsumerRules,
  source: string,
): Failure {
  const { name, group, layout, addresses } = settings;
  const folder = layout ? `under ${layout.path} ` : addresses ? '' : `in group "${group}" `;
  const range = addresses ? undefined : (rules.version ?? settings.version);
  const versions = new Set(endpoints.map(({ instance }) => instance.version));
  let why = 'All that are listed are shutting down, unreachable, or out of rotation.';
  if (endpoints.length === 0) {
    why = `Is a server running?${layout ? '' : ' Try: thriftkeeper ls'}`;
  } else if (range !== undefined && ![...versions].some((version) => inRange(version, range))) {
    const found = [...versions].map((version) => version ?? 'no version').join(', ');
    why = `None has a version in "${range}"; they have: ${found}.`;
  }
  const message = `No live instance of ${name} ${folder}at ${source}. ${why}`;
  return { code: 'NO_INSTANCES', message, executed: 'no' };
}
