import { isErrorCode } from '#interface';
import type { MethodStats } from '#monitoring';
import type { Figures } from '../api/types.js';
import { Durations } from './durations.js';

const SLOT_MS = 10_000;
const SLOTS = 6;

interface Slot {
  readonly index: number;
  calls: number;
  readonly errors: Map<string, number>;
  readonly durations: Durations;
}

const firstSlotAt = (now: number): number => Math.floor(now / SLOT_MS) - SLOTS + 1;

/** The calls of the last 50 to 60 seconds. */
export class LastMinute {
  /** The newest first. */
  readonly #slots: Slot[] = [];

  add({ calls, errors, histogram }: MethodStats, now: number): void {
    const index = Math.floor(now / SLOT_MS);
    if (this.#slots[0]?.index !== index) {
      this.#slots.unshift({ index, calls: 0, errors: new Map(), durations: new Durations() });
      this.#slots.splice(SLOTS);
    }
    const slot = this.#slots[0]!;
    slot.calls += calls;
    slot.durations.add(histogram);
    for (const [given, count] of Object.entries(errors)) {
      const code = isErrorCode(given) ? given : 'OTHER';
      slot.errors.set(code, (slot.errors.get(code) ?? 0) + count);
    }
  }

  isIdle(now: number): boolean {
    return (this.#slots[0]?.index ?? -Infinity) < firstSlotAt(now);
  }

  /** `since` is when counting began, so that a rate is right in the first minute too. */
  figures(now: number, since: number): Figures {
    const first = firstSlotAt(now);
    const slots = this.#slots.filter(({ index }) => index >= first);
    const errors: Record<string, number> = {};
    let calls = 0;
    let failures = 0;
    for (const slot of slots) {
      calls += slot.calls;
      for (const [code, count] of slot.errors) {
        errors[code] = (errors[code] ?? 0) + count;
        failures += count;
      }
    }
    const seconds = Math.max(1, (now - Math.max(since, first * SLOT_MS)) / 1000);
    const quantiles = Durations.quantiles(slots.map(({ durations }) => durations));
    return { calls, failures, rate: calls / seconds, errors, ...quantiles };
  }
}
