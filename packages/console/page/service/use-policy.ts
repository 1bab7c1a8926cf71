import type { InstancePolicy, ServicePolicy, Stored, Versioned } from '../../src/api/types.js';
import { request, withQuery } from '../state/request.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';

export interface LivePolicy {
  readonly path: string;
  readonly loading: boolean;
  /** Absent where it cannot be read. */
  readonly current: Versioned<ServicePolicy> | undefined;
  readonly reload: () => void;
  /** Changes one instance, if the policy is still as `current` has it. `null` clears it. */
  readonly setInstance: (address: string, change: InstancePolicy | null) => Promise<unknown>;
}

export function usePolicy(service: string): LivePolicy {
  const path = withQuery('documents/service', { group: useScope().group, service });
  const { data, error, reload } = useResource<Stored<ServicePolicy>>(path);
  const current = data && 'value' in data ? data : undefined;
  const setInstance: LivePolicy['setInstance'] = (address, change) => {
    const body = { revision: current?.revision, change: { instances: { [address]: change } } };
    return request('PATCH', path, body).finally(reload);
  };
  return { path, loading: !data && !error, current, reload, setInstance };
}
