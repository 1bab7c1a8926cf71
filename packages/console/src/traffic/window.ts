import { Tally, type Counts } from './tally.js';

const SLOTS = 10;

/** The calls of a period that ends now. It moves on by a tenth at a time. */
export class Window {
  readonly #slotMs: number;
  /** The newest first. */
  readonly #slots: { readonly index: number; readonly tally: Tally }[] = [];

  constructor(periodMs: number) {
    this.#slotMs = periodMs / SLOTS;
  }

  add(counts: Counts, now: number): void {
    const index = Math.floor(now / this.#slotMs);
    if (this.#slots[0]?.index !== index) {
      this.#slots.unshift({ index, tally: new Tally() });
      this.#slots.splice(SLOTS);
    }
    this.#slots[0]!.tally.add(counts);
  }

  total(now: number): Tally {
    const first = this.#firstSlot(now);
    const total = new Tally();
    for (const { index, tally } of this.#slots) if (index >= first) total.add(tally);
    return total;
  }

  /** When the period of `total` begins. */
  start(now: number): number {
    return this.#firstSlot(now) * this.#slotMs;
  }

  isIdle(now: number): boolean {
    return (this.#slots[0]?.index ?? -Infinity) < this.#firstSlot(now);
  }

  #firstSlot(now: number): number {
    return Math.floor(now / this.#slotMs) - SLOTS + 1;
  }
}
