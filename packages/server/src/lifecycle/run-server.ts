import { randomBytes } from 'node:crypto';
import type { AddressInfo, Server as Listener } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatHostPort, isLoopback, within } from '#support';
import { acquireRegistry, localAddressOf, type NodeSpec } from '#store';
import { chooseHosts, namedHost } from './addresses.js';
import type { Backend } from './backend.js';
import { listen } from './listen.js';
import type { ServerSettings } from '../config/options.js';
import { Registrar } from './registrar.js';

/** A running server. */
export interface Server extends AsyncDisposable {
  /** The port that it listens on. */
  readonly port: number;
  /**
   * `false` takes the server out of service without stopping it: it leaves the registry, our
   * clients stop sending, and its health is `NOT_SERVING`. `true` brings it back.
   */
  setServing(serving: boolean): Promise<void>;
  /** Drains and stops, within `drainTimeoutMs`. */
  close(): Promise<void>;
}

/** The longest that a drain waits for a registry that does not answer. */
const REGISTRY_WAIT_MS = 1000;

/** Starts a server around `backend`: policy first, then the port, then the registration. */
export async function runServer(
  settings: ServerSettings,
  backend: Backend,
  workers: number,
): Promise<Server> {
  const { registry, logger } = settings;
  const lease =
    registry === false
      ? undefined
      : await acquireRegistry(registry, { logger, allowOffline: true });
  const registrar = lease && new Registrar(lease, logger);
  let listener: Listener | undefined;
  try {
    const services = await backend.load();
    await registrar?.follow(services, settings, backend);

    const routed =
      lease && namedHost(settings) === undefined ? await localAddressOf(lease) : undefined;
    const hosts = chooseHosts(settings, routed);
    listener = await listen(
      hosts.listen,
      settings.port,
      (socket) => backend.accept(socket),
      logger,
    );
    const { port } = listener.address() as AddressInfo;
    const advertised = { host: hosts.advertised, port: settings.advertise?.port || port };
    const id = randomBytes(8).toString('hex');
    const nodes = await backend.place({ ...advertised, id, workers, startedAt: Date.now() });
    await registrar?.publish(nodes);

    const where = lease ? `as ${formatHostPort(advertised)} in ${lease.address}` : 'unregistered';
    logger.info(`Serving ${services.join(', ')} on port ${port}, ${where}.`);
    if (settings.host === undefined && hosts.listen !== undefined && isLoopback(hosts.listen)) {
      logger.info('It listens on loopback only. For other machines to call it, set "advertise".');
    }
    const announced = registrar !== undefined && nodes.length > services.length;
    const lifecycle = new Lifecycle({ settings, backend, listener, registrar, nodes, announced });
    const close = (): Promise<void> => lifecycle.close();
    return {
      port,
      setServing: (serving) => lifecycle.setServing(serving),
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    listener?.close();
    await Promise.all([backend.close(0), registrar?.close()]);
    throw error;
  }
}

interface Parts {
  readonly settings: ServerSettings;
  readonly backend: Backend;
  readonly listener: Listener;
  readonly registrar: Registrar | undefined;
  readonly nodes: readonly NodeSpec[];
  /** Whether other stacks' clients find the server in the registry. */
  readonly announced: boolean;
}

class Lifecycle {
  #state: 'serving' | 'paused' | 'closed' = 'serving';
  /** Changes of state take turns. */
  #changing: Promise<unknown> = Promise.resolve();
  #closed: Promise<void> | undefined;
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  setServing(serving: boolean): Promise<void> {
    const change = this.#changing.then(() => this.#change(serving));
    this.#changing = change.catch(() => {});
    return change;
  }

  close(): Promise<void> {
    this.#state = 'closed';
    return (this.#closed ??= this.#drain());
  }

  async #change(serving: boolean): Promise<void> {
    const { backend, registrar, nodes, settings } = this.#parts;
    if (typeof serving !== 'boolean') throw new TypeError('setServing takes true or false.');
    if (this.#state === 'closed' && serving) throw new Error('setServing: the server is closed.');
    if (this.#state !== (serving ? 'paused' : 'serving')) return;
    if (!serving) {
      this.#state = 'paused';
      await Promise.all([
        registrar?.withdraw(),
        within(settings.drainTimeoutMs, backend.setServing(false)),
      ]);
      return;
    }
    await backend.setServing(true);
    try {
      await registrar?.publish(nodes);
    } catch (error) {
      await within(settings.drainTimeoutMs, backend.setServing(false));
      throw error;
    }
    if (this.#state === 'paused') this.#state = 'serving';
  }

  async #drain(): Promise<void> {
    const { settings, backend, listener, registrar, announced } = this.#parts;
    const { drainTimeoutMs, drainGraceMs, logger } = settings;
    const deadline = performance.now() + drainTimeoutMs;
    // Callers get half the time to stop sending. The rest is for the calls that run.
    const noticeMs = drainTimeoutMs / 2;
    const graceMs = Math.min(drainGraceMs, drainTimeoutMs);
    logger.debug('Draining.');

    const left = this.#changing.then(() => registrar?.withdraw());
    const told = within(noticeMs, backend.setServing(false));
    await within(Math.min(REGISTRY_WAIT_MS, noticeMs), left);
    await Promise.all([told, announced ? sleep(graceMs) : within(graceMs, backend.othersGone())]);

    listener.close();
    await backend.close(Math.max(0, deadline - performance.now()));
    await within(
      REGISTRY_WAIT_MS,
      left.then(() => registrar?.close()),
    );
    logger.debug('Stopped.');
  }
}
