import { existsSync, readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Logger } from '#interface';
import { errorText, fingerprint } from '#support';
import { checkShape, readJson } from '../nodes/read-json.js';
import { replaceFile } from './replace-file.js';

const SNAPSHOT_FORMAT = 1;

const headRule = z.looseObject({ format: z.literal(SNAPSHOT_FORMAT), savedAt: z.iso.datetime() });

export interface SnapshotSpec<Content> {
  /** Begins the file's name. */
  readonly kind: string;
  /** What the file is a copy of. Its hash ends the name, and it is written for people to read. */
  readonly key: object;
  readonly rule: z.ZodType<Content>;
  /** Only the file's owner may read it. */
  readonly secret: boolean;
}

/** One file in a `snapshotDir`, which several processes may share. */
export class SnapshotFile<Content extends object> {
  readonly path: string;
  readonly #spec: SnapshotSpec<Content>;
  readonly #logger: Logger;
  /** At most one content waits to be written: the newest. */
  #waiting: Content | undefined;
  #writing = Promise.resolve();
  #lastWrite: 'fine' | 'failed' = 'fine';
  #lastRead: 'fine' | 'failed' = 'fine';

  constructor(dir: string, spec: SnapshotSpec<Content>, logger: Logger) {
    this.path = join(dir, `${spec.kind}-${fingerprint(JSON.stringify(spec.key))}.json`);
    this.#spec = spec;
    this.#logger = logger;
  }

  /** Whether there is a file, and the last `load()` could not use it. */
  get damaged(): boolean {
    return this.#lastRead === 'failed' && existsSync(this.path);
  }

  /** Gives `undefined` if there is no such file, or with a warning if it is damaged. */
  load(): (Content & { savedAt: string }) | undefined {
    try {
      const whole = readJson(headRule, readFileSync(this.path));
      const content = checkShape(this.#spec.rule, whole);
      this.#lastRead = 'fine';
      return { ...content, savedAt: whole.savedAt };
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'ENOENT' || code === 'ENOTDIR' || this.#lastRead === 'failed') return undefined;
      this.#lastRead = 'failed';
      this.#logger.warn(`Ignoring the damaged snapshot ${this.path}: ${errorText(error)}`);
      return undefined;
    }
  }

  /** Never rejects: a full disk is no reason to stop calling. */
  save(content: Content): Promise<void> {
    if (!this.#waiting) this.#writing = this.#writing.then(() => this.#write());
    this.#waiting = content;
    return this.#writing;
  }

  async #write(): Promise<void> {
    const savedAt = new Date().toISOString();
    const whole = { format: SNAPSHOT_FORMAT, ...this.#spec.key, savedAt, ...this.#waiting };
    this.#waiting = undefined;
    try {
      await mkdir(dirname(this.path), { recursive: true });
      await replaceFile(this.path, `${JSON.stringify(whole)}\n`, this.#spec);
      this.#lastWrite = 'fine';
    } catch (error) {
      if (this.#lastWrite === 'fine') {
        this.#logger.warn(`Cannot write the snapshot ${this.path}: ${errorText(error)}`);
      }
      this.#lastWrite = 'failed';
    }
  }
}
