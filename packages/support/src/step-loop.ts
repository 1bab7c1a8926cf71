import { Backoff } from './backoff.js';
import { Timer } from './timer.js';

/** Resolves to the wait before the next step, in ms. `Infinity` waits for `wake()`. */
export type Step = () => Promise<number>;

export interface StepLoopOptions {
  /** The pauses after failures. The default, 20 ms to a second, suits a lease of a few seconds. */
  readonly backoff?: Backoff;
  /** Lets the process end while the loop waits for its next step. By default it stays. */
  readonly unref?: boolean;
}

/** Runs one step at a time. A step that fails is reported, and tried again after a pause. */
export class StepLoop {
  readonly #step: Step;
  readonly #onFailure: (error: unknown, isFirst: boolean) => void;
  readonly #backoff: Backoff;
  readonly #unref: boolean;
  #state: 'idle' | 'stepping' | 'woken' | 'stopped' = 'idle';
  #failures = 0;
  #timer: Timer | undefined;
  #rest: Promise<void> = Promise.resolve();

  /** `isFirst` is true for the first of a row of failures. */
  constructor(
    step: Step,
    onFailure: (error: unknown, isFirst: boolean) => void,
    { backoff = new Backoff(20, 1000), unref = false }: StepLoopOptions = {},
  ) {
    this.#backoff = backoff;
    this.#unref = unref;
    this.#step = step;
    this.#onFailure = onFailure;
  }

  /** Resolves when a step that began after this call has ended. It never rejects. */
  wake(): Promise<void> {
    if (this.#state === 'idle') {
      this.#timer?.stop();
      this.#state = 'woken';
      this.#rest = Promise.resolve().then(() => this.#run());
    } else if (this.#state === 'stepping') {
      this.#state = 'woken';
    }
    return this.#rest;
  }

  stop(): void {
    this.#state = 'stopped';
    this.#timer?.stop();
  }

  async #run(): Promise<void> {
    let waitMs = Infinity;
    while (this.#state === 'woken') {
      this.#state = 'stepping';
      waitMs = await this.#attempt();
    }
    if (this.#state === 'stopped') return;
    this.#state = 'idle';
    if (waitMs === Infinity) return;
    this.#timer = new Timer(() => void this.wake(), waitMs);
    if (this.#unref) this.#timer.unref();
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
