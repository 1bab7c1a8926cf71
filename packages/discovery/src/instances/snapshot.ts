import { z } from 'zod';
import type { Logger } from '#interface';
import { formatHostPort } from '#support';
import { SnapshotFile } from '#store';
import { instanceRule, type Instance } from '../records/instance.js';

/** Servers that lose ZooKeeper together leave the list one by one, within a session timeout. */
const LEFT_TOGETHER_MS = 30_000;

const rule = z.object({ instances: z.array(instanceRule).readonly() });
type Content = z.infer<typeof rule>;

/** Which list a snapshot holds. */
export interface SnapshotKey {
  readonly registry: string;
  readonly path: string;
  readonly layout: string;
  readonly port?: number | undefined;
  readonly endpoint?: string | undefined;
}

/**
 * The last instances of one folder, on disk. A list is also empty when its servers have lost
 * ZooKeeper and still serve, so the last ones to leave stay.
 */
export class Snapshot {
  readonly #list: SnapshotFile<Content>;
  /** The last to leave, once more: release 0.1.0 empties `#list` in a folder that it shares. */
  readonly #departed: SnapshotFile<Content>;
  #listed: readonly Instance[] = [];
  /** By address. */
  readonly #left = new Map<string, { instance: Instance; at: number }>();

  constructor(dir: string, key: SnapshotKey, logger: Logger) {
    this.#list = new SnapshotFile(dir, { kind: 'instances', key, rule, secret: false }, logger);
    this.#departed = new SnapshotFile(dir, { kind: 'departed', key, rule, secret: false }, logger);
  }

  get file(): string {
    return this.#list.path;
  }

  load(): (Content & { savedAt: string }) | undefined {
    const saved = this.#list.load();
    return (saved?.instances.length === 0 && this.#departed.load()) || saved;
  }

  /** Takes each list of the store. It never rejects. */
  async save(listed: readonly Instance[], now = performance.now()): Promise<void> {
    const before = this.#listed;
    this.#listed = listed;
    const present = new Set(listed.map(formatHostPort));
    for (const instance of before) {
      const address = formatHostPort(instance);
      if (!present.has(address)) this.#left.set(address, { instance, at: now });
    }
    for (const [address, { at }] of this.#left) {
      if (present.has(address) || now - at > LEFT_TOGETHER_MS) this.#left.delete(address);
    }

    if (listed.length > 0) return this.#list.save({ instances: listed });
    if (before.length > 0) {
      const instances = Array.from(this.#left.values(), ({ instance }) => instance);
      await Promise.all([this.#list, this.#departed].map((file) => file.save({ instances })));
    } else if (this.#left.size === 0 && !this.#list.load()) {
      // It lets a client of a service that has never run start in an outage.
      await this.#list.save({ instances: [] });
    }
  }
}
