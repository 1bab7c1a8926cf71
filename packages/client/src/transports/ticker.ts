import { nextTurn } from '#support';

const TICK_MS = 250;

/** Sockets are read at least once a tick, so a longer gap means that the thread was busy. */
const MAX_UNREAD_MS = 400;

interface Ticking {
  tick(): void;
}

/** One coarse timer for all of a client's transports that have connections. */
export class Ticker {
  readonly #members = new Set<Ticking>();
  #timer: NodeJS.Timeout | undefined;
  /** What had reached a socket by this time has been read. */
  #readUpTo = 0;

  add(member: Ticking): void {
    this.#members.add(member);
    if (this.#timer !== undefined) return;
    this.#readUpTo = performance.now();
    this.#timer = setInterval(() => {
      this.catchUp();
      for (const each of this.#members) each.tick();
    }, TICK_MS).unref();
  }

  remove(member: Ticking): void {
    this.#members.delete(member);
    if (this.#members.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** Whether the thread has been so busy that a peer's close may lie unread. */
  isBehind(now: number): boolean {
    return now - this.#readUpTo > MAX_UNREAD_MS;
  }

  /** Calls `then` once the event loop has read what has reached the sockets by now. */
  catchUp(then?: () => void): void {
    const now = performance.now();
    // Twice, since the first can come in this turn of the loop, with no poll before it.
    void nextTurn()
      .then(nextTurn)
      .then(() => {
        this.#readUpTo = now;
        then?.();
      });
  }
}
