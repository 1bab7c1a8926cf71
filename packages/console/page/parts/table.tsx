import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { count } from './format.js';

const PAGE_SIZE = 25;

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ComponentChildren;
  /** Makes the column sortable. Numbers sort downwards first. */
  readonly order?: (row: Row) => string | number | undefined;
  readonly class?: 'number' | 'actions' | 'text' | 'tight' | 'unbroken';
}

interface Props<Row> {
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly keyOf?: (row: Row) => string;
  readonly empty: ComponentChildren;
  /** Told the keys of the rows on show. */
  readonly onShow?: (keys: string[]) => void;
}

const collator = new Intl.Collator('en', { numeric: true });

function compare(a: string | number | undefined, b: string | number | undefined): number {
  if (typeof a === 'string' || typeof b === 'string') {
    return collator.compare(String(a ?? ''), String(b ?? ''));
  }
  return (a ?? -1) - (b ?? -1);
}

/** Sorts, and shows one page at a time, so that 1,000 rows cost no more than 25. */
export function Table<Row>({ columns, rows, keyOf, empty, onShow }: Props<Row>): VNode {
  const [sort, setSort] = useState<{ title: string; sign: number }>();
  const [wanted, setPage] = useState(0);
  const order = columns.find(({ title }) => title === sort?.title)?.order;
  const all = order ? rows.toSorted((a, b) => sort!.sign * compare(order(a), order(b))) : rows;
  const last = Math.max(0, Math.ceil(rows.length / PAGE_SIZE) - 1);
  const page = Math.min(wanted, last);
  const shown = all.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  const keys = shown.map((row, index) => keyOf?.(row) ?? String(index));
  useEffect(() => onShow?.(keys), [JSON.stringify(keys)]);
  if (rows.length === 0) return <>{empty}</>;

  function heading(column: Column<Row>): VNode {
    const { title } = column;
    const sign = sort?.title === title ? sort.sign : undefined;
    const resort = (): void => {
      setSort({ title, sign: sign ? -sign : column.class === 'number' ? -1 : 1 });
      setPage(0);
    };
    const label = column.class === 'actions' ? <span class="unseen">{title}</span> : title;
    const direction = sign === 1 ? 'ascending' : 'descending';
    return (
      <th key={title} class={column.class} aria-sort={sign ? direction : undefined}>
        {column.order ? <button onClick={resort}>{label}</button> : label}
      </th>
    );
  }

  const turn = (label: string, to: number): VNode => (
    <button class="small" aria-disabled={to === page} onClick={() => setPage(to)}>
      {label}
    </button>
  );
  return (
    <>
      <div class="scroll">
        <table>
          <thead>
            <tr>{columns.map(heading)}</tr>
          </thead>
          <tbody>
            {shown.map((row, index) => (
              <tr key={keys[index]}>
                {columns.map((column) => (
                  <td key={column.title} class={column.class}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {last > 0 && (
        <footer class="pager">
          <span class="muted">
            {count(page * PAGE_SIZE + 1)}–{count(page * PAGE_SIZE + shown.length)} of{' '}
            {count(rows.length)}
          </span>
          {turn('Previous', Math.max(0, page - 1))}
          {turn('Next', Math.min(last, page + 1))}
        </footer>
      )}
    </>
  );
}
