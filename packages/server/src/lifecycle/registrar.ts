import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '#interface';
import { within } from '#support';
import { keepNode, type NodeSpec, type RegistryLease } from '#store';
import { watchProviderRules } from '#governance';
import { watchMonitors } from '#monitoring';
import type { Backend } from './backend.js';
import type { ServerSettings } from '../config/options.js';

/** The time for a client to hear of a new instance, and to read its node. */
const SEEN_WITHIN_MS = 300;

/** A server's dealings with the registry: the policy that it follows, and the nodes that it keeps. */
export class Registrar {
  readonly #lease: RegistryLease;
  readonly #logger: Logger;
  readonly #watches: { close(): void }[] = [];
  #kept: Awaited<ReturnType<typeof keepNode>>[] = [];

  constructor(lease: RegistryLease, logger: Logger) {
    this.#lease = lease;
    this.#logger = logger;
  }

  /** False while an outage delays what was published. A later outage does not undo it. */
  get registered(): boolean {
    return this.#kept.every((node) => node.listed);
  }

  /** Resolves once `backend` has every service's policy, so that no call is served without it. */
  async follow(
    services: readonly string[],
    settings: ServerSettings,
    backend: Backend,
  ): Promise<void> {
    const { group, app, logger } = settings;
    for (const service of services) {
      const scope = { group, app, service };
      this.#watches.push(
        await watchProviderRules(
          this.#lease,
          scope,
          (rules) => backend.setRules(service, rules),
          logger,
        ),
      );
    }
    this.#watches.push(watchMonitors(this.#lease, (all) => backend.setMonitors(all), logger));
  }

  /** Registers all the nodes, or none. */
  async publish(nodes: readonly NodeSpec[]): Promise<void> {
    try {
      for (const node of nodes) this.#kept.push(await keepNode(this.#lease, node, this.#logger));
    } catch (error) {
      await this.withdraw();
      throw error;
    }
  }

  /**
   * A new instance opens its port a moment before it registers, and clients see that a moment
   * later. So the only instance at `own` waits up to `timeoutMs` for a successor, and one with a
   * single neighbour gives clients the time to see it.
   */
  async awaitSuccessor(own: NodeSpec, timeoutMs: number): Promise<void> {
    const { store } = this.#lease;
    const { dir, base } = posix.parse(own.path);
    let others = 0;
    let watch: { close(): void } | undefined;
    const found = new Promise<void>((resolve) => {
      watch = store.watchChildren(dir, (names = []) => {
        others = names.filter((name) => name !== base).length;
        if (others > 0) resolve();
      });
    });
    await within(timeoutMs, found);
    watch?.close();
    if (others === 1) await sleep(Math.min(SEEN_WITHIN_MS, timeoutMs));
  }

  async withdraw(): Promise<void> {
    await Promise.all(this.#kept.splice(0).map((node) => node.close()));
  }

  async close(): Promise<void> {
    for (const watch of this.#watches.splice(0)) watch.close();
    await this.withdraw();
    await this.#lease.release();
  }
}
