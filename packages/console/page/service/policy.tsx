import type { VNode } from 'preact';
import type { InstancePolicy } from '../../src/api/types.js';
import { useAction } from '../state/action.js';
import { Editor } from '../editing/editor.js';
import { serviceForm } from '../editing/form-kinds.js';
import { Badge, Card, Empty, Failure } from '../parts/layout.js';
import { Table, type Column } from '../parts/table.js';
import { useScope } from '../state/route.js';
import { usePolicy } from './use-policy.js';

export function PolicyTab({ service }: { readonly service: string }): VNode {
  const { canEdit, link } = useScope();
  const policy = usePolicy(service);
  const action = useAction();
  const columns: Column<[string, InstancePolicy]>[] = [
    { title: 'Address', cell: ([address]) => <span class="mono">{address}</span> },
    {
      title: 'Rotation',
      cell: ([, { enabled }]) =>
        enabled === false ? <Badge tone="warn">Out of rotation</Badge> : 'In rotation',
    },
    { title: 'Weight', cell: ([, { weight }]) => weight ?? 'Its own' },
    {
      title: 'Actions',
      class: 'actions',
      cell: ([address]) =>
        canEdit && (
          <button class="small" onClick={() => action.run(() => policy.setInstance(address, null))}>
            Clear
          </button>
        ),
    },
  ];
  const empty = (
    <Empty title="No overrides">
      Change a weight, or take an instance out of rotation, under{' '}
      <a href={link('service', { service, tab: 'instances' })}>its row</a>.
    </Empty>
  );
  return (
    <>
      <Card title="Policy" note="Servers and clients follow a change without a restart.">
        <Editor path={policy.path} kind={serviceForm} />
      </Card>
      {policy.current && (
        <Card
          title="Instance overrides"
          note="Each stays with its address, also when the instance has gone."
        >
          <Failure error={action.error} />
          <Table
            columns={columns}
            rows={Object.entries(policy.current.value.instances)}
            keyOf={([address]) => address}
            empty={empty}
          />
        </Card>
      )}
    </>
  );
}
