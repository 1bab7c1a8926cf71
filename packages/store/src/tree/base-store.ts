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
    folder: new Map<string, SharedWatch<string[]>>(),
  };
  #state: StoreState = 'disconnected';
  #session: string | undefined;
  #reportedTimeoutMs: number | undefined;

  constructor(address: string, listingSpacingMs: number, logger: Logger) {
    this.#address = address;
    this.#listingSpacingMs = listingSpacingMs;
    this.logger = logger;
  }

  abstract readonly sessionTimeoutMs: number;

  /** With `watch`, the store calls `fire` at the next change of a node that exists. */
  protected abstract readNode(path: string, watch: boolean): Promise<StoreNode | undefined>;
  protected abstract readChildren(path: string, watch: boolean): Promise<string[] | undefined>;
  /** Resolves to whether the node exists. If not, the store calls `fire` when it is made. */
  protected abstract awaitCreation(path: string): Promise<boolean>;

  /** For `watchFolder`. A store may keep something for the path until `releaseFolder`. */
  protected readFolder(path: string): Promise<string[] | undefined> {
    return this.readChildren(path, true);
  }

  protected releaseFolder?(path: string): void;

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
    return this.#share(this.#watches.node, path, 0, read).subscribe(listener);
  }

  watchChildren(path: string, listener: (names: string[] | undefined) => void): Watch {
    const read = (): Promise<string[] | undefined> => this.readChildren(path, true);
    // Each listener gets a list of its own, which it may sort.
    return this.#share(this.#watches.children, path, this.#listingSpacingMs, read).subscribe(
      (names) => listener(names?.slice()),
    );
  }

  watchFolder(path: string, listener: (names: readonly string[]) => void): Watch {
    const watches = this.#watches.folder;
    const release = (): void => void (watches.has(path) || this.releaseFolder?.(path));
    // The last listener may leave while the read waits for its turn.
    const read = (): Promise<string[] | undefined> => this.readFolder(path).finally(release);
    return this.#share(watches, path, this.#listingSpacingMs, read, release).subscribe((names) =>
      listener(names ?? []),
    );
  }

  #share<T>(
    watches: Map<string, SharedWatch<T>>,
    path: string,
    spacingMs: number,
    read: () => Promise<T | undefined>,
    release?: () => void,
  ): SharedWatch<T> {
    let watch = watches.get(path);
    if (watch) return watch;
    watch = new SharedWatch(
      {
        path,
        spacingMs,
        read: () => this.#limit(read),
        awaitCreation: () => this.awaitCreation(path),
        onUnused: () => {
          watches.delete(path);
          release?.();
        },
      },
      this.logger,
    );
    watches.set(path, watch);
    return watch;
  }

  protected fire(kind: WatchKind, path: string): void {
    this.#watches[kind].get(path)?.changed();
    if (kind === 'children') this.#watches.folder.get(path)?.changed();
  }

  /** The one-shot watches on `path` may have been dropped without firing. */
  protected rearm(path: string): void {
    this.#watches.node.get(path)?.changed();
    this.#watches.children.get(path)?.changed();
  }

  protected setState(state: StoreState, session: string | undefined): void {
    const sameSession =
      session === this.#session && this.sessionTimeoutMs === this.#reportedTimeoutMs;
    if (this.#state === 'closed' || (state === this.#state && sameSession)) return;
    this.#reportedTimeoutMs = this.sessionTimeoutMs;
    this.#state = state;
    this.#session = session;
    const { node, children, folder } = this.#watches;
    for (const watch of [...node.values(), ...children.values(), ...folder.values()]) {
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
