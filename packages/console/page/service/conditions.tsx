import type { VNode } from 'preact';
import type { Condition } from '../../src/api/types.js';
import { clock } from '../parts/format.js';
import { Badge, Card } from '../parts/layout.js';
import { Table, type Column } from '../parts/table.js';

const KINDS = { ejected: 'Ejected', breaker: 'Breaker open' };

const COLUMNS: Column<Condition>[] = [
  {
    title: 'Instance or method',
    cell: ({ subject }) => <span class="mono strong">{subject}</span>,
  },
  {
    title: 'State',
    cell: ({ kind, current, seenAt }) => (
      <Badge tone={current ? 'bad' : 'plain'}>
        {KINDS[kind]}
        {!current && ` until ${clock(seenAt)}`}
      </Badge>
    ),
  },
  { title: 'By', cell: ({ app }) => app },
  { title: 'Why', class: 'text', cell: ({ reason }) => reason },
];

export function Conditions({ of }: { readonly of: readonly Condition[] }): VNode | null {
  if (of.length === 0) return null;
  return (
    <Card title="Ejections and breakers" note="What callers have avoided in the last 5 minutes.">
      <Table
        columns={COLUMNS}
        rows={of}
        keyOf={({ app, kind, subject }) => JSON.stringify([app, kind, subject])}
        empty={null}
      />
    </Card>
  );
}
