import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Logger } from '#interface';
import { errorText } from '#support';
import { readJson } from '#store';
import { instanceRule, type Instance } from '../records/instance.js';
import { fingerprint } from '../records/provider-node.js';

const SNAPSHOT_FORMAT = 1;

const snapshotRule = z.object({
  format: z.literal(SNAPSHOT_FORMAT),
  savedAt: z.iso.datetime(),
  instances: z.array(instanceRule),
});

/** Which list a snapshot holds. */
export interface SnapshotKey {
  readonly registry: string;
  readonly path: string;
  readonly layout: string;
  readonly port?: number | undefined;
}

/** The last list of one folder, in a file that several processes may share. */
export class Snapshot {
  readonly file: string;
  readonly #key: SnapshotKey;
  readonly #logger: Logger;
  /** At most one list waits to be written: the newest. */
  #waiting: readonly Instance[] | undefined;
  #writing = Promise.resolve();
  #lastWrite: 'fine' | 'failed' = 'fine';

  constructor(dir: string, key: SnapshotKey, logger: Logger) {
    this.file = join(dir, `instances-${fingerprint(JSON.stringify(key))}.json`);
    this.#key = key;
    this.#logger = logger;
  }

  /** Resolves to `undefined` if there is no snapshot, or with a warning if it is damaged. */
  async load(): Promise<{ savedAt: string; instances: Instance[] } | undefined> {
    try {
      return readJson(snapshotRule, await readFile(this.file));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') {
        this.#logger.warn(`Ignoring the damaged snapshot ${this.file}: ${errorText(error)}`);
      }
      return undefined;
    }
  }

  /** Never rejects: a full disk is no reason to stop calling. */
  save(instances: readonly Instance[]): Promise<void> {
    if (!this.#waiting) this.#writing = this.#writing.then(() => this.#write());
    this.#waiting = instances;
    return this.#writing;
  }

  async #write(): Promise<void> {
    const savedAt = new Date().toISOString();
    const content = { format: SNAPSHOT_FORMAT, ...this.#key, savedAt, instances: this.#waiting };
    this.#waiting = undefined;
    const draft = `${this.file}.${randomUUID()}.tmp`;
    try {
      await mkdir(dirname(this.file), { recursive: true });
      await writeFile(draft, `${JSON.stringify(content)}\n`, { flush: true });
      await rename(draft, this.file);
      this.#lastWrite = 'fine';
    } catch (error) {
      if (this.#lastWrite === 'fine') {
        this.#logger.warn(`Cannot write the snapshot ${this.file}: ${errorText(error)}`);
      }
      this.#lastWrite = 'failed';
      await rm(draft, { force: true }).catch(() => {});
    }
  }
}
