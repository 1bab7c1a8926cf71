/**
 * A timeout that may be stopped at any time, and more than once. Under the fake timers of
 * `node:test`, clearing a timer that is gone, or that another clock made, removes one of the test's.
 */
export class Timer {
  readonly #clear = clearTimeout;
  #handle: NodeJS.Timeout | undefined;

  constructor(action: () => void, ms: number) {
    this.#handle = setTimeout(() => {
      this.#handle = undefined;
      action();
    }, ms);
  }

  /** Lets the process end while it waits. */
  unref(): this {
    this.#handle?.unref();
    return this;
  }

  stop(): void {
    if (this.#handle !== undefined) this.#clear.call(undefined, this.#handle);
    this.#handle = undefined;
  }
}
