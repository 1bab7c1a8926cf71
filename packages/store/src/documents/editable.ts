import type { Logger } from '#interface';
import { readDocument, type Document, type EditOptions } from './document.js';
import { followDocument, type Subscription } from './follow-document.js';
import type { Store } from '../tree/store.js';

/** A value as it was read. Pass `revision` to an edit that must not overwrite a later one. */
export interface Versioned<T> {
  readonly value: T;
  readonly revision: string;
}

/** Something that operators change while it is in use. One that was never set reads as empty. */
export interface Editable<T, Change> {
  read(): Promise<Versioned<T>>;
  /** Applies all of `change` or, if any of it is invalid, none. */
  update(change: Change, options?: EditOptions): Promise<Versioned<T>>;
  reset(options?: EditOptions): Promise<Versioned<T>>;
  /** Calls `listener` with the value now and after each valid change, also across outages. */
  watch(listener: (current: Versioned<T>) => void): Promise<Subscription>;
}

/** What the parts of one `Governance` share. */
export interface Scope {
  readonly store: Store;
  readonly logger: Logger;
  /** The open watches, which end with it. */
  readonly watches: Set<Subscription>;
}

/** Waits for a watch's first read, and ties its end to the scope's. */
export async function subscribe(
  { watches }: Scope,
  watch: Subscription & { readonly ready: Promise<void> },
): Promise<Subscription> {
  const close = (): void => {
    watches.delete(watch);
    watch.close();
  };
  watches.add(watch);
  try {
    await watch.ready;
  } catch (error) {
    close();
    throw error;
  }
  return { close };
}

/** The reading half of an `Editable`. `view` turns what is stored into what callers may see. */
export function readable<Stored, T>(
  scope: Scope,
  document: Document<Stored>,
  view: (stored: Stored | undefined) => T,
): Pick<Editable<T, never>, 'read' | 'watch'> {
  const { store, logger } = scope;
  return {
    async read() {
      const { value, revision } = await readDocument(store, document);
      return { value: view(value), revision };
    },
    watch: (listener) =>
      subscribe(
        scope,
        followDocument(
          store,
          document,
          ({ value, revision }) => listener({ value: view(value), revision }),
          logger,
        ),
      ),
  };
}
