import { Backoff } from '#support';

const MIN_RETRY_MS = 20;
const MAX_RETRY_MS = 1000;

/** Resolves to the wait before the next step, in ms. `Infinity` waits for `wake()`. */
export type Step = () => Promise<number>;

/** Runs one step at a time. A step that fails is reported, and tried again after a pause. */
export class StepLoop {
  readonly #step: Step;
  readonly #onFailure: (error: unknown, isFirst: boolean) => void;
  readonly #backoff = new Backoff(MIN_RETRY_MS, MAX_RETRY_MS);
  #state: 'idle' | 'stepping' | 'woken' | 'stopped' = 'idle';
  #failures = 0;
  #timer: NodeJS.Timeout | undefined;
  #rest: Promise<void> = Promise.resolve();

  /** `isFirst` is true for the first of a row of failures. */
  constructor(step: Step, onFailure: (error: unknown, isFirst: boolean) => void) {
    this.#step = step;
    this.#onFailure = onFailure;
  }

  /** Resolves when a step that began after this call has ended. It never rejects. */
  wake(): Promise<void> {
    if (this.#state === 'idle') {
      clearTimeout(this.#timer);
      this.#state = 'woken';
      this.#rest = Promise.resolve().then(() => this.#run());
    } else if (this.#state === 'stepping') {
      this.#state = 'woken';
    }
    return this.#rest;
  }

  stop(): void {
    this.#state = 'stopped';
    clearTimeout(this.#timer);
  }

  async #run(): Promise<void> {
    let waitMs = Infinity;
    while (this.#state === 'woken') {
      this.#state = 'stepping';
      waitMs = await this.#attempt();
    }
    if (this.#state === 'stopped') return;
    this.#state = 'idle';
    if (waitMs !== Infinity) this.#timer = setTimeout(() => void this.wake(), waitMs);
  }

  async #attempt(): Promise<number> {
    try {
      const waitMs = await this.#step();
      this.#failures = 0;
      this.#backoff.reset();
      return waitMs;
    } catch (error) {
      if (this.#state !== 'stopped') this.#onFailure(error, this.#failures++ === 0);
      return this.#backoff.next();
    }
  }
}
