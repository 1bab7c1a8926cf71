import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AuditEntry } from '../../src/api/types.js';
import { clock, NONE } from '../parts/format.js';
import { matches, Search } from '../parts/inputs.js';
import { Badge, Card, Empty, Loaded, PageHeader } from '../parts/layout.js';
import { Table, type Column } from '../parts/table.js';
import { useResource } from '../state/resource.js';

const COLUMNS: Column<AuditEntry>[] = [
  { title: 'Time', class: 'tight', cell: ({ at }) => clock(at) },
  { title: 'User', class: 'tight', cell: ({ user }) => <span class="strong">{user}</span> },
  { title: 'Group', class: 'tight', cell: ({ group }) => group ?? NONE },
  {
    title: 'What',
    class: 'text',
    cell: ({ action, target, detail, unconfirmed }) => (
      <>
        {action} {target} {unconfirmed && <Badge tone="warn">ZooKeeper did not confirm it</Badge>}
        <span class="sub mono">{detail}</span>
      </>
    ),
  },
];

export function AuditPage(): VNode {
  const [search, setSearch] = useState('');
  const audit = useResource<AuditEntry[]>('audit');
  return (
    <>
      <PageHeader title="Audit log">
        Changes and calls made in this console since it started. Its log output keeps them all.
      </PageHeader>
      <Card
        title="Recent actions"
        tools={<Search label="Filter" value={search} onChange={setSearch} />}
      >
        <Loaded from={audit}>
          {(entries) => (
            <Table
              columns={COLUMNS}
              rows={entries.filter((it) =>
                matches(search, it.user, it.group, it.action, it.target, it.detail),
              )}
              empty={
                <Empty title="Nothing found">
                  Change a policy or call a method, and it is listed here with your name.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
