import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { InstanceHealth, InstanceRow } from '../../src/api/types.js';
import { Editor } from '../editing/editor.js';
import { instanceForm } from '../editing/form-kinds.js';
import { age, count, NONE, plural } from '../parts/format.js';
import { Ask, Dialog } from '../parts/dialog.js';
import { ERRORS, P99, RATE } from '../parts/figures.js';
import { matches, Search } from '../parts/inputs.js';
import { Badge, Card, Empty, Loaded, Notice } from '../parts/layout.js';
import { Table, type Column } from '../parts/table.js';
import { withQuery } from '../state/request.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';
import { usePolicy, type LivePolicy } from './use-policy.js';

const OUT = 'Out of rotation';

const metadataOf = (row: InstanceRow): string[] =>
  Object.entries(row.metadata).map(([key, value]) => `${key}=${value}`);

function Health({ of }: { of: InstanceHealth | undefined }): VNode {
  if (!of) return <span class="muted">Checking…</span>;
  if (of.health === 'SERVING') return <Badge tone="good">Serving</Badge>;
  if (of.health === 'NOT_SERVING') return <Badge tone="warn">Not serving</Badge>;
  return (
    <>
      <Badge tone="bad">Unreachable</Badge>
      <span class="sub wrap">{of.problem}</span>
    </>
  );
}

function Address({ row }: { row: InstanceRow }): VNode {
  const facts = [row.zone, row.workers > 1 && `${row.workers} workers`, row.tls && 'TLS'];
  return (
    <>
      <span class="mono strong">{row.address}</span>
      <span class="sub wrap">{[...facts.filter(Boolean), ...metadataOf(row)].join(' · ')}</span>
    </>
  );
}

/** `policy` is as it was at the click, so that a later change is a conflict. */
interface Rotating {
  readonly address: string;
  readonly enabled: boolean;
  readonly others: number;
  readonly policy: LivePolicy;
}

function RotationDialog({
  address,
  enabled,
  others,
  policy,
  onClose,
}: Rotating & { onClose: () => void }): VNode {
  return (
    <Ask
      title={enabled ? `Put ${address} back in rotation?` : `Take ${address} out of rotation?`}
      verb={enabled ? 'Put back' : 'Take out'}
      danger={!enabled}
      work={() => policy.setInstance(address, { enabled })}
      onClose={onClose}
    >
      <p>
        {enabled
          ? 'Clients begin to send it calls again.'
          : `It keeps running, and clients send it no new calls. That leaves ${plural(others, 'instance')} in rotation.`}
      </p>
      {!enabled && others === 0 && (
        <Notice tone="warn" title="It is the last one.">
          No instance will be left to take calls.
        </Notice>
      )}
    </Ask>
  );
}

export function InstancesTab({ service }: { readonly service: string }): VNode {
  const { group, canEdit } = useScope();
  const [search, setSearch] = useState('');
  const [shownIds, setShownIds] = useState<string[]>([]);
  const [weighing, setWeighing] = useState<InstanceRow>();
  const [rotating, setRotating] = useState<Rotating>();
  const policy = usePolicy(service);
  const instances = useResource<InstanceRow[]>(withQuery('instances', { group, service }));
  const all = instances.data ?? [];
  const addresses = all.filter(({ id }) => shownIds.includes(id)).map(({ address }) => address);
  const health = useResource<InstanceHealth[]>('health', {
    body: { group, service, addresses },
    keep: true,
  });

  const overrides = policy.current?.value.instances ?? {};
  const isOut = ({ address }: InstanceRow): boolean => overrides[address]?.enabled === false;
  const weightOf = (row: InstanceRow): number => overrides[row.address]?.weight ?? row.weight;
  const out = all.filter(isOut).length;

  const columns: Column<InstanceRow>[] = [
    { title: 'Address', order: ({ address }) => address, cell: (row) => <Address row={row} /> },
    {
      title: 'Health',
      cell: (row) => (
        <>
          {isOut(row) && <Badge tone="warn">{OUT}</Badge>}{' '}
          <Health of={health.data?.find(({ address }) => address === row.address)} />
        </>
      ),
    },
    { title: 'Version', order: ({ version }) => version, cell: ({ version }) => version ?? NONE },
    {
      title: 'Weight',
      class: 'number',
      order: weightOf,
      cell: (row) => (
        <>
          {weightOf(row)}
          {weightOf(row) !== row.weight && <span class="sub">own: {row.weight}</span>}
        </>
      ),
    },
    RATE,
    ERRORS,
    P99,
    {
      title: 'Up for',
      class: 'number',
      order: ({ startedAt }) => -(startedAt ?? 0),
      cell: ({ startedAt }) => age(startedAt),
    },
  ];
  if (canEdit && policy.current) {
    const rotate = (row: InstanceRow): void =>
      setRotating({
        address: row.address,
        enabled: isOut(row),
        others: all.length - out - 1,
        policy,
      });
    columns.push({
      title: 'Actions',
      class: 'actions',
      cell: (row) => (
        <>
          <button class="small" onClick={() => setWeighing(row)}>
            Weight
          </button>
          <button class="small" onClick={() => rotate(row)}>
            {isOut(row) ? 'Put back' : 'Take out'}
          </button>
        </>
      ),
    });
  }

  const found = all.filter((row) =>
    matches(search, row.address, row.zone, row.version, isOut(row) ? OUT : '', ...metadataOf(row)),
  );
  const empty = search ? (
    <Empty title="No instance matches">Try a shorter filter.</Empty>
  ) : (
    <Empty title="No instances">
      Start a server of {service} in the group "{group}". If one is running, its log says whether it
      reaches the registry.
    </Empty>
  );
  const note = policy.current
    ? `${count(all.length - out)} in rotation${out > 0 ? `, ${count(out)} out` : ''}.`
    : !policy.loading && 'The policy cannot be read, so weights and rotation may differ.';
  const closeWeight = (): void => {
    setWeighing(undefined);
    policy.reload();
  };
  return (
    <>
      <Card
        title="Instances"
        note={note}
        tools={
          <Search label="Address, zone, version or metadata" value={search} onChange={setSearch} />
        }
      >
        <Loaded from={instances}>
          {() => (
            <Table
              columns={columns}
              rows={found}
              keyOf={({ id }) => id}
              onShow={setShownIds}
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
      {weighing && (
        <Dialog title={`Weight of ${weighing.address}`} onClose={closeWeight}>
          <Editor
            path={policy.path}
            kind={instanceForm(weighing.address, weighing.weight)}
            onDone={closeWeight}
          />
        </Dialog>
      )}
      {rotating && <RotationDialog {...rotating} onClose={() => setRotating(undefined)} />}
    </>
  );
}
