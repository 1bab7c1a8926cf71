import type { RefObject } from 'preact';
import { useRef } from 'preact/hooks';

export interface KeyedRow<Row> {
  readonly key: string;
  readonly row: Row;
  /** It has left the list, and only keeps its place. */
  readonly gone?: boolean;
}

/**
 * Keeps a live list's rows in their places while the pointer or the keyboard is in `box`, so that a
 * click or an Enter reaches the row that was meant. Their contents stay live. The user's own change
 * of `view` lets go at once.
 */
export function useHeldRows<Row>(
  live: readonly KeyedRow<Row>[],
  box: RefObject<HTMLElement | null>,
  view: string,
): readonly KeyedRow<Row>[] {
  const last = useRef({ view, rows: live });
  // A touch screen keeps `:hover` on whatever was tapped last.
  const pointedAt = matchMedia('(hover: hover)').matches && box.current?.matches(':hover');
  const held =
    view === last.current.view && (pointedAt || box.current?.querySelector(':focus-visible'));
  const byKey = new Map(live.map((it) => [it.key, it]));
  const rows = held
    ? last.current.rows.map((it) => byKey.get(it.key) ?? { ...it, gone: true })
    : live;
  last.current = { view, rows };
  return rows;
}
