import type { ComponentChildren, VNode } from 'preact';
import type { InstancePolicy, Revision, ServicePolicy } from '../../src/api/types.js';
import { Changes } from '../editing/changes.js';
import { readRevision } from '../editing/draft.js';
import { serviceForm } from '../editing/form-kinds.js';
import { AskAbout } from '../parts/dialog.js';
import { request } from '../state/request.js';
import type { LivePolicy } from './use-policy.js';

interface Props {
  readonly title: string;
  readonly verb: string;
  readonly policy: LivePolicy;
  readonly address: string;
  /** `null` clears the instance's overrides. */
  readonly change: Pick<InstancePolicy, 'enabled'> | null;
  readonly onClose: () => void;
  /** What the change does under this policy. */
  readonly children: (policy: Revision<ServicePolicy>) => ComponentChildren;
}

/** Asks before it changes one instance's part of its service's policy. */
export function InstanceDialog({ policy, address, change, children, ...dialog }: Props): VNode {
  const { path, current, reload } = policy;
  const work = ({ revision }: Revision<ServicePolicy>): Promise<unknown> =>
    request('PATCH', path, { revision, change: { instances: { [address]: change } } }).finally(
      reload,
    );
  function isDone({ value }: Revision<ServicePolicy>): boolean {
    const stored = value.instances[address];
    return change ? change.enabled === (stored?.enabled ?? true) : !stored;
  }
  return (
    <AskAbout
      {...dialog}
      danger={change?.enabled === false}
      seen={current!}
      reread={() => readRevision<ServicePolicy>(path)}
      work={work}
      isDone={isDone}
    >
      {(now, before) => (
        <>
          {children(now)}
          {before && <Changes kind={serviceForm()} before={before} now={now} />}
        </>
      )}
    </AskAbout>
  );
}
