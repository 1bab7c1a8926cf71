import { SMALL_BYTES, type MemoryBudget } from '../../admission/memory-budget.js';

/** One connection's part in the memory budget: a half-received message, and unsent replies. */
export class ConnectionMemory {
  unsentBytes = 0;
  readonly #budget: MemoryBudget;
  readonly #timeoutMs: number;
  readonly #reject: (why: string) => void;
  #partialBytes = 0;
  #closed = false;
  #unreadTimer: NodeJS.Timeout | undefined;
  #stopWaiting: (() => void) | undefined;

  /** `reject` closes the connection. */
  constructor(budget: MemoryBudget, timeoutMs: number, reject: (why: string) => void) {
    this.#budget = budget;
    this.#timeoutMs = timeoutMs;
    this.#reject = reject;
  }

  setPartial(bytes: number): void {
    const change = bytes - this.#partialBytes;
    if (change === 0 || this.#closed) return;
    this.#partialBytes = bytes;
    this.#budget.add(change);
  }

  setUnsent(bytes: number): void {
    const change = bytes - this.unsentBytes;
    if (change === 0 || this.#closed) return;
    this.unsentBytes = bytes;
    this.#budget.add(change);
    if (change < 0) {
      clearTimeout(this.#unreadTimer);
      this.#unreadTimer = undefined;
    }
    if (bytes > 0) this.#unreadTimer ??= setTimeout(() => this.#unread(), this.#timeoutMs).unref();
  }

  /**
   * Whether to read more of a message of `expectedBytes`. If not, `resume` is called once all of
   * its rest would fit. So the last message to grow can always be finished, and frees its memory.
   */
  mayRead(expectedBytes: number, resume: () => void): boolean {
    const budget = this.#budget;
    // A stream's last bytes, or its length, may come on top of the message itself.
    if (expectedBytes > budget.largest + SMALL_BYTES) {
      this.#reject(
        `a message of ${expectedBytes} bytes is over the ${budget.largest} that one may take (limits.maxMemoryBytes)`,
      );
      return false;
    }
    const fits = (): boolean =>
      expectedBytes <= Math.max(SMALL_BYTES, this.#partialBytes + budget.room('reading')) ||
      expectedBytes <= this.#partialBytes;
    if (fits()) return true;
    this.#stopWaiting?.();
    this.#stopWaiting = budget.waitUntil(fits, resume);
    return false;
  }

  close(): void {
    this.#stopWaiting?.();
    this.setPartial(0);
    this.setUnsent(0);
    this.#closed = true;
  }

  /** A caller may take its time with its replies, but not while others lack the memory. */
  #unread(): void {
    if (this.#budget.room('backlog') > this.#budget.maxBytes / 8) this.#unreadTimer!.refresh();
    else {
      this.#reject(
        `it left ${this.unsentBytes} bytes of replies unread for ${this.#timeoutMs} ms, and memory is short (limits.maxMemoryBytes)`,
      );
    }
  }
}
