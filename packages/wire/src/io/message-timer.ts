/** Bounds the time that a half-received message may take. It costs nothing for whole messages. */
export class MessageTimer {
  readonly #timeoutMs: number;
  readonly #onTimeout: () => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(timeoutMs: number, onTimeout: () => void) {
    this.#timeoutMs = timeoutMs;
    this.#onTimeout = onTimeout;
  }

  /** After each read: whether part of a message is left, and whether any message was completed. */
  update(partial: boolean, progressed: boolean): void {
    if (!partial) this.stop();
    else if (this.#timer === undefined) this.#timer = setTimeout(this.#onTimeout, this.#timeoutMs);
    else if (progressed) this.#timer.refresh();
  }

  stop(): void {
    if (this.#timer === undefined) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
