import type { InstanceRow, Revision, ServicePolicy, Stored } from '../../src/api/types.js';
import { withQuery } from '../state/request.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';

export interface LivePolicy {
  readonly path: string;
  readonly loading: boolean;
  /** Absent where it cannot be read. */
  readonly current: Revision<ServicePolicy> | undefined;
  readonly reload: () => void;
}

export function usePolicy(service: string): LivePolicy {
  const path = withQuery('documents/service', { group: useScope().group, service });
  const { data, error, reload } = useResource<Stored<ServicePolicy>>(path);
  const current = data && 'value' in data ? data : undefined;
  return { path, loading: !data && !error, current, reload };
}

/** How clients treat an instance under a policy. At weight 0 it gets no calls, as when it is out. */
export function standingOf(
  row: InstanceRow,
  policy: Revision<ServicePolicy> | undefined,
): { isOut: boolean; weight: number; takesCalls: boolean } {
  const { enabled = true, weight = row.weight } = policy?.value.instances[row.address] ?? {};
  return { isOut: !enabled, weight, takesCalls: enabled && weight > 0 };
}

/** The versions of the instances that take calls, once they are known. */
export function useVersionsInRotation(service: string, policy: LivePolicy): string[] | undefined {
  const { group } = useScope();
  const { data } = useResource<InstanceRow[]>(withQuery('instances', { group, service }));
  return data
    ?.filter((row) => standingOf(row, policy.current).takesCalls)
    .flatMap(({ version }) => version ?? []);
}
