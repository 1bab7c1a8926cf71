import type { Logger } from '#interface';
import { keepNode, type NodeSpec, type RegistryLease } from '#store';
import { watchProviderRules } from '#governance';
import { watchMonitors } from '#monitoring';
import type { Backend } from './backend.js';
import type { ServerSettings } from '../config/options.js';

/** A server's dealings with the registry: the policy that it follows, and the nodes that it keeps. */
export class Registrar {
  readonly #lease: RegistryLease;
  readonly #logger: Logger;
  readonly #watches: { close(): void }[] = [];
  #kept: { close(): Promise<void> }[] = [];

  constructor(lease: RegistryLease, logger: Logger) {
    this.#lease = lease;
    this.#logger = logger;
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

  async withdraw(): Promise<void> {
    await Promise.all(this.#kept.splice(0).map((node) => node.close()));
  }

  async close(): Promise<void> {
    for (const watch of this.#watches.splice(0)) watch.close();
    await this.withdraw();
    await this.#lease.release();
  }
}
