import type { Range } from '../api/types.js';
import { Row, type RowKind } from './row.js';

/** A bounded number of rows of one kind, each under a name within its owner. */
export class Rows {
  readonly #kind: RowKind;
  readonly #limit: number;
  readonly #byOwner = new Map<string, Map<string, Row>>();
  #count = 0;

  constructor(kind: RowKind, limit: number) {
    this.#kind = kind;
    this.#limit = limit;
  }

  /** The row to count in, unless there is no room for it. */
  open(owner: string, name: string): Row | undefined {
    let row = this.#byOwner.get(owner)?.get(name);
    if (row || this.#count >= this.#limit) return row;
    this.#count++;
    row = new Row(this.#kind);
    this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Map<string, Row>()).set(name, row));
    return row;
  }

  /** The row to read, which is empty if nothing was counted. */
  read(owner: string, name: string): Row {
    return this.#byOwner.get(owner)?.get(name) ?? new Row(this.#kind);
  }

  busyNames(owner: string, range: Range, now: number): string[] {
    const rows = [...(this.#byOwner.get(owner) ?? [])];
    return rows.filter(([, row]) => !row.isIdle(range, now)).map(([name]) => name);
  }

  /** Drops the rows that have nothing to show. When it is full, an idle minute is enough. */
  sweep(now: number): void {
    const range = this.#count >= this.#limit ? '1m' : this.#kind.ranges.at(-1)!;
    for (const [owner, rows] of this.#byOwner) {
      for (const [name, row] of rows) {
        if (row.isIdle(range, now) && rows.delete(name)) this.#count--;
      }
      if (rows.size === 0) this.#byOwner.delete(owner);
    }
  }
}
