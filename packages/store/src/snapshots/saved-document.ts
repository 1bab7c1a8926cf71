import { z } from 'zod';
import type { Logger } from '#interface';
import type { RegistryLease } from '../connection/connection.js';
import type { Document, Fields } from '../documents/document.js';
import { SnapshotFile } from './snapshot-file.js';

/**
 * A document's copy in the `snapshotDir`. It stands in until the store has such a document, and so
 * covers a start in an outage and a store that came back empty. It is never written to the store.
 */
export class SavedDocument<T> {
  /** Whether a file says what the store last had, which may have been no document. */
  exists = false;
  /** The saved document, for as long as it stands in. */
  value: T | undefined;
  /** Resolves when the last change is on disk. */
  written = Promise.resolve();
  readonly #document: Document<T>;
  readonly #logger: Logger;
  readonly #file: SnapshotFile<{ document: unknown }> | undefined;
  #savedAt = '';
  #warned: string | undefined;

  /** Without a `snapshotDir` it does nothing. */
  constructor({ snapshotDir, address }: RegistryLease, document: Document<T>, logger: Logger) {
    this.#document = document;
    this.#logger = logger;
    if (snapshotDir === undefined) return;
    // One user cannot read another's file, so each has their own in a folder that they share.
    const key = { registry: address, path: document.path, user: process.getuid?.() };
    const rule = z.object({ document: document.rule.nullable() });
    this.#file = new SnapshotFile(
      snapshotDir,
      { kind: 'document', key, rule, secret: true },
      logger,
    );
    this.#load();
  }

  /** The file, if it cannot be used and so hides what the store last had. */
  get damagedFile(): string | undefined {
    return !this.exists && this.#file?.damaged ? this.#file.path : undefined;
  }

  /** Takes what the store has answered. */
  follow(fields: Fields | undefined): void {
    if (!this.#file) return;
    if (fields) {
      this.value = undefined;
      this.written = this.#file.save({ document: fields });
      return;
    }
    // Another process may have saved one since we last looked.
    this.#load();
    // A damaged file may have held a key, so it must not come to say that there was none.
    if (!this.exists && !this.#file.damaged) this.written = this.#file.save({ document: null });
    this.announce('since the registry has none. It is not written back: store it again');
  }

  /** Warns that the saved document is in force, if it is. */
  announce(why = 'until ZooKeeper answers'): void {
    if (this.value === undefined || why === this.#warned) return;
    this.#warned = why;
    this.#logger.warn(
      `Using ${this.#document.title} as saved at ${this.#savedAt} in ${this.#file?.path}, ${why}.`,
    );
  }

  #load(): void {
    const saved = this.#file?.load();
    if (!saved) return;
    this.exists = true;
    this.value = (saved.document as T | null) ?? this.value;
    this.#savedAt = saved.savedAt;
  }
}
