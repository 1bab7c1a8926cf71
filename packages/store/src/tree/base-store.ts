import pLimit from 'p-limit';
import type { Logger } from '#interface';
import { callListener } from '#support';
import { checkPath } from './limits.js';
import { SharedWatch } from './shared-watch.js';
import { StoreError, type StoreNode, type StoreState, type Watch } from './store.js';

/** After a reconnection every watch reads again; this many at a time leaves room for other work. */
const CONCURRENT_WATCH_READS = 64;

export type WatchKind = 'node' | 'children';

/** What our two stores have in common: their state, and lasting watches made of one-shot ones. */
export abstract class BaseStore {
  protected readonly logger: Logger;
  readonly #address: string;
  readonly #listingSpacingMs: number;
  readonly #stateListeners = new Set<() => void>();
  readonly #limit = pLimit(CONCURRENT_WATCH_READS);
  readonly #watches = {
    node: new Map<string, SharedWatch<StoreNode>>(),
    children: new Map<string, SharedWatch<string[]>>(),
  };
  #state: StoreState = 'disconnected';
  #session: string | undefined;

  constructor(address: string, listingSpacingMs: number, logger: Logger) {
    this.#address = address;
    this.#listingSpacingMs = listingSpacingMs;
    this.logger = logger;
  }

  /** With `watch`, the store calls `fire` at the next change of a node that exists. */
  protected abstract readNode(path: string, watch: boolean): Promise<StoreNode | undefined>;
  protected abstract readChildren(path: string, watch: boolean): Promise<string[] | undefined>;
  /** Resolves to whether the node exists. If not, the store calls `fire` when it is made. */
  protected abstract awaitCreation(path: string, kind: WatchKind): Promise<boolean>;

  get state(): StoreState {
    return this.#state;
  }

  get session(): string | undefined {
    return this.#session;
  }

  onState(listener: () => void): () => void {
    const own = (): void => listener();
    this.#stateListeners.add(own);
    return () => void this.#stateListeners.delete(own);
  }

  get(path: string): Promise<StoreNode | undefined> {
    return this.readNode(path, false);
  }

  children(path: string): Promise<string[] | undefined> {
    return this.readChildren(path, false);
  }

  watchNode(path: string, listener: (node: StoreNode | undefined) => void): Watch {
    const read = (): Promise<StoreNode | undefined> => this.readNode(path, true);
    return this.#share(this.#watches.node, 'node', path, read).subscribe(listener);
  }

  watchChildren(path: string, listener: (names: string[] | undefined) => void): Watch {
    const read = (): Promise<string[] | undefined> => this.readChildren(path, true);
    // Each listener gets a list of its own, which it may sort.
    return this.#share(this.#watches.children, 'children', path, read).subscribe((names) =>
      listener(names?.slice()),
    );
  }

  #share<T>(
    watches: Map<string, SharedWatch<T>>,
    kind: WatchKind,
    path: string,
    read: () => Promise<T | undefined>,
  ): SharedWatch<T> {
    let watch = watches.get(path);
    if (watch) return watch;
    watch = new SharedWatch(
      {
        path,
        spacingMs: kind === 'children' ? this.#listingSpacingMs : 0,
        read: () => this.#limit(read),
        awaitCreation: () => this.awaitCreation(path, kind),
        onUnused: () => watches.delete(path),
      },
      this.logger,
    );
    watches.set(path, watch);
    return watch;
  }

  protected fire(kind: WatchKind, path: string): void {
    this.#watches[kind].get(path)?.changed();
  }

  protected setState(state: StoreState, session: string | undefined): void {
    if (this.#state === 'closed' || (state === this.#state && session === this.#session)) return;
    this.#state = state;
    this.#session = session;
    for (const watch of [...this.#watches.node.values(), ...this.#watches.children.values()]) {
      if (state === 'connected') watch.changed();
      else if (state === 'closed') watch.close();
    }
    for (const listener of [...this.#stateListeners]) {
      if (!this.#stateListeners.has(listener)) continue;
      callListener(this.logger, "the registry's state", listener);
    }
  }

  /** Throws unless an operation on `path` can be tried now. */
  protected admit(path: string): void {
    checkPath(path);
    if (this.#state === 'closed') {
      throw new StoreError('CLOSED', `The connection to ${this.#address} was closed.`);
    }
    if (this.#state === 'disconnected') {
      throw new StoreError('DISCONNECTED', `The registry at ${this.#address} is unreachable.`);
    }
  }
}
