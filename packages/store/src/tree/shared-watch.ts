import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '#interface';
import { Backoff, callListener, errorText, nextTurn, StepLoop } from '#support';
import { isStoreError, StoreError, type Watch } from './store.js';

/** How a store reads what is watched. The store calls `changed()` when an armed watch fires. */
export interface WatchSource<T> {
  readonly path: string;
  /** The least time from one read to the next, in ms. Changes within it are merged. */
  readonly spacingMs: number;
  /** Reads, and arms a watch if the node exists. */
  read(): Promise<T | undefined>;
  /** Arms a watch for the node's creation, and resolves to whether it exists after all. */
  awaitCreation(): Promise<boolean>;
  /** The last listener has left. */
  onUnused(): void;
}

interface Subscriber<T> {
  readonly listener: (value: T | undefined) => void;
  /** Present until the listener's first call. */
  first?: { resolve(): void; reject(error: unknown): void };
}

/** Turns a store's one-shot watch into a lasting one, with one read for any number of listeners. */
export class SharedWatch<T> {
  readonly #source: WatchSource<T>;
  readonly #logger: Logger;
  readonly #subscribers = new Set<Subscriber<T>>();
  readonly #loop = new StepLoop(
    () => this.#step(),
    (error) => this.#failed(error),
    { backoff: new Backoff(1000, 30_000), unref: true },
  );
  #value: T | undefined;
  #stale = true;
  #readAt = -Infinity;

  constructor(source: WatchSource<T>, logger: Logger) {
    this.#source = source;
    this.#logger = logger;
  }

  subscribe(listener: (value: T | undefined) => void): Watch {
    const subscriber: Subscriber<T> = { listener };
    const ready = new Promise<void>((resolve, reject) => (subscriber.first = { resolve, reject }));
    ready.catch(() => {}); // A caller need not wait for it.
    this.#subscribers.add(subscriber);
    void this.#loop.wake();
    return { ready, close: () => this.#remove(subscriber) };
  }

  /** The node changed, or may have, as after a reconnection. */
  changed(): void {
    this.#stale = true;
    void this.#loop.wake();
  }

  close(): void {
    for (const subscriber of this.#subscribers) this.#remove(subscriber);
  }

  #remove(subscriber: Subscriber<T>, error?: unknown): void {
    if (!this.#subscribers.delete(subscriber)) return;
    subscriber.first?.reject(
      error ?? new StoreError('CLOSED', `The watch of ${this.#source.path} was closed.`),
    );
    if (this.#subscribers.size > 0) return;
    this.#loop.stop();
    this.#source.onUnused();
  }

  async #step(): Promise<number> {
    const earlyMs = this.#readAt + this.#source.spacingMs - performance.now();
    await (this.#stale && earlyMs > 0 ? sleep(earlyMs) : nextTurn());
    if (this.#subscribers.size === 0) return Infinity;
    if (this.#stale) await this.#refresh();
    else this.#deliver([...this.#subscribers].filter(({ first }) => first));
    return Infinity;
  }

  async #refresh(): Promise<void> {
    // Whoever subscribes during this read may have written since it began, and waits for the next.
    const audience = [...this.#subscribers];
    this.#stale = false;
    this.#readAt = performance.now();
    this.#value = await this.#source.read();
    this.#deliver(audience);
    // Armed after the listeners have had their chance to leave: ZooKeeper would keep a watch on a
    // name that never comes back for as long as the connection lasts.
    if (this.#value !== undefined || this.#subscribers.size === 0) return;
    if (await this.#source.awaitCreation()) this.changed();
  }

  #deliver(audience: readonly Subscriber<T>[]): void {
    for (const subscriber of audience) {
      if (!this.#subscribers.has(subscriber)) continue;
      subscriber.first?.resolve();
      subscriber.first = undefined;
      callListener(this.#logger, this.#source.path, () => subscriber.listener(this.#value));
    }
  }

  #failed(error: unknown): void {
    this.#stale = true;
    if (isStoreError(error, 'DISCONNECTED')) return;
    for (const subscriber of this.#subscribers) {
      if (subscriber.first) this.#remove(subscriber, error);
    }
    if (this.#subscribers.size === 0) return;
    this.#logger.warn(`Cannot watch ${this.#source.path} for now: ${errorText(error)}`);
  }
}
