import { SMALL_BYTES, type MemoryBudget } from '../../admission/memory-budget.js';

/** One connection's part in the memory budget: a half-received message, and unsent replies. */
export class ConnectionMemory {
  unsentBytes = 0;
  readonly #budget: MemoryBudget;
  readonly #timeoutMs: number;
  readonly #reject: (why: string) => void;
  #partialBytes = 0;
  #reservedBytes = 0;
  #closed = false;
  #unreadTimer: NodeJS.Timeout | undefined;
  #stopWaiting: (() => void) | undefined;

  /** `reject` closes the connection. */
  constructor(budget: MemoryBudget, timeoutMs: number, reject: (why: string) => void) {
    this.#budget = budget;
    this.#timeoutMs = timeoutMs;
    this.#reject = reject;
  }

  /** What the message at hand holds. 0 ends it, and frees what was set aside for it. */
  setPartial(bytes: number): void {
    this.#partialBytes = bytes;
    if (bytes > 0) return;
    this.#stopWaiting?.();
    if (this.#reservedBytes > 0) this.#budget.reserve(this, (this.#reservedBytes = 0));
  }

  setUnsent(bytes: number): void {
    const change = bytes - this.unsentBytes;
    if (change === 0 || this.#closed) return;
    this.unsentBytes = bytes;
    this.#budget.addUnsent(change);
    if (change < 0) {
      clearTimeout(this.#unreadTimer);
      this.#unreadTimer = undefined;
    }
    if (bytes > 0) this.#unreadTimer ??= setTimeout(() => this.#unread(), this.#timeoutMs).unref();
  }

  /**
   * Whether to read more of a message of `expectedBytes`. Room is set aside for all of it, so that
   * half-received messages cannot starve each other. With no room, `resume` is called once there is.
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
    // A size that is merely declared sets nothing aside.
    if (this.#partialBytes <= SMALL_BYTES || this.#closed) return true;
    if (expectedBytes <= this.#reservedBytes) return true;
    const fits = (): boolean => budget.mayReserve(this, expectedBytes);
    const reserve = (): void => budget.reserve(this, (this.#reservedBytes = expectedBytes));
    this.#stopWaiting?.();
    if (fits()) {
      reserve();
      return true;
    }
    this.#stopWaiting = budget.waitUntil(fits, () => {
      reserve();
      resume();
    });
    return false;
  }

  close(): void {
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
