import type { Logger } from '#interface';
import { isStoreError, type Store } from '#store';
import type { AuditEntry } from '../api/types.js';

/** The logger gets them all; the page shows this many. */
const MAX_ENTRIES = 1000;
const MAX_DETAIL = 2000;

type Deed = Omit<AuditEntry, 'at'>;

/** Who changed or called what. */
export class AuditLog {
  readonly #logger: Logger;
  readonly #entries: AuditEntry[] = [];

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** The newest first. */
  get entries(): readonly AuditEntry[] {
    return this.#entries;
  }

  /** Names in `target` must be quoted as JSON, so that none can forge a line of the log. */
  record(deed: Deed): void {
    const verb = deed.unconfirmed ? `may have ${deed.action}` : deed.action;
    this.#logger.info(`Console: ${deed.user} ${verb} ${deed.target}.`, { ...deed });
    this.#entries.unshift({ ...deed, at: Date.now(), detail: deed.detail?.slice(0, MAX_DETAIL) });
    this.#entries.splice(MAX_ENTRIES);
  }

  /** Records `write` if it succeeds, or if it was sent to `store` and its answer was lost. */
  async recording<T>(store: Pick<Store, 'state'>, deed: Deed, write: () => Promise<T>): Promise<T> {
    const wasConnected = store.state === 'connected';
    try {
      const result = await write();
      this.record(deed);
      return result;
    } catch (error) {
      if (wasConnected && isStoreError(error, 'DISCONNECTED')) {
        this.record({ ...deed, unconfirmed: true });
      }
      throw error;
    }
  }
}
