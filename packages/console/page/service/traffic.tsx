import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ServiceTraffic } from '../../src/api/types.js';
import { count, duration, errorShare, rate } from '../parts/format.js';
import { COLORS, TimeChart } from '../parts/chart.js';
import { FIGURE_COLUMNS, Tile, toneOf } from '../parts/figures.js';
import { Picker } from '../parts/inputs.js';
import { Card, Empty, Loaded, Notice } from '../parts/layout.js';
import { Table, type Column } from '../parts/table.js';
import { withQuery } from '../state/request.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';

const RANGES = [
  ['5m', 'Last 5 minutes'],
  ['15m', 'Last 15 minutes'],
  ['1h', 'Last hour'],
  ['6h', 'Last 6 hours'],
] as const;
const ENDS = [
  ['both', 'Measured at both ends'],
  ['server', 'Measured at the servers'],
  ['client', 'Measured at the callers'],
] as const;

function Charts({ chart: { times, calls, failures, p50, p99 } }: ServiceTraffic): VNode {
  const charts = [
    { label: 'Rate', format: rate, lines: [{ label: 'Calls', color: COLORS.blue, values: calls }] },
    {
      label: 'Errors',
      format: rate,
      lines: [{ label: 'Failed', color: COLORS.red, values: failures }],
    },
    {
      label: 'Latency',
      format: duration,
      lines: [
        { label: 'p50', color: COLORS.teal, values: p50 },
        { label: 'p99', color: COLORS.violet, values: p99 },
      ],
    },
  ];
  return (
    <div class="charts">
      {charts.map((chart) => (
        <div key={chart.label}>
          <h3>{chart.label}</h3>
          <TimeChart {...chart} times={times} />
        </div>
      ))}
    </div>
  );
}

function Breakdowns({ service, figures, methods }: ServiceTraffic & { service: string }): VNode {
  const { link } = useScope();
  const methodColumns: Column<ServiceTraffic['methods'][number]>[] = [
    {
      title: 'Method',
      order: ({ name }) => name,
      cell: ({ name }) => (
        <a href={link('service', { service, tab: 'methods', method: name })}>{name}</a>
      ),
    },
    ...FIGURE_COLUMNS,
  ];
  const codeColumns: Column<[string, number]>[] = [
    {
      title: 'Code',
      cell: ([code]) => <a href={link('service', { service, tab: 'failures' })}>{code}</a>,
    },
    { title: 'Calls', class: 'number', cell: ([, failed]) => count(failed) },
  ];
  return (
    <div class="two-thirds">
      <Card title="By method" note="In the last minute.">
        <Table
          columns={methodColumns}
          rows={methods}
          keyOf={({ name }) => name}
          empty={<Empty title="No methods">They are listed once an instance registers.</Empty>}
        />
      </Card>
      <Card title="Errors by code" note="In the last minute.">
        <Table
          columns={codeColumns}
          rows={Object.entries(figures.errors).sort(([, a], [, b]) => b - a)}
          empty={<Empty title="No errors" />}
        />
      </Card>
    </div>
  );
}

export function TrafficTab({ service }: { readonly service: string }): VNode {
  const { group, login, link } = useScope();
  const [range, setRange] = useState('5m');
  const [end, setEnd] = useState('both');
  const path = withQuery('traffic', { group, service, range, end });
  const traffic = useResource<ServiceTraffic>(path, { keep: true });
  const tools = (
    <>
      <Picker label="Where it is measured" choices={ENDS} value={end} onChange={setEnd} />
      <Picker label="Time range" choices={RANGES} value={range} onChange={setRange} />
    </>
  );
  return (
    <Loaded from={traffic}>
      {(data) => (
        <>
          {data.figures.calls === 0 && (
            <Notice tone="plain" title="No calls were reported in the last minute.">
              <a href={link('service', { service, tab: 'methods' })}>Try a method</a>. If you expect
              calls, check that servers and clients can reach <code>{login.reportUrl}</code>; the
              options <code>--host</code> and <code>--advertise</code> set that address.
            </Notice>
          )}
          <dl class="tiles">
            <Tile label="Calls, last minute">{rate(data.figures.rate)}</Tile>
            <Tile label="Errors" tone={toneOf(data.figures)}>
              {errorShare(data.figures)}
            </Tile>
            <Tile label="Latency, p50">{duration(data.figures.p50)}</Tile>
            <Tile label="Latency, p99">{duration(data.figures.p99)}</Tile>
          </dl>
          <Card title="Over time" tools={tools}>
            <Charts {...data} />
          </Card>
          <Breakdowns {...data} service={service} />
        </>
      )}
    </Loaded>
  );
}
