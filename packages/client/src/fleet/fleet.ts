import { formatHostPort } from '#support';
import type { Instance } from '#discovery';
import type { PendingCall } from '../call/pending-call.js';
import { Heartbeat } from '../connection/heartbeat.js';
import type { ClientSettings } from '../options.js';
import { Endpoint, type EndpointOwner, type EndpointState } from './endpoint.js';
import { Lingering } from './lingering.js';

export interface FleetListener {
  /** An instance joined, left, or changed its state. */
  onChange(): void;
  hasAlternative(call: PendingCall): boolean;
}

/** A process that restarts on the same port is another instance. */
function keyOf(instance: Instance): string {
  return `${instance.protocol === undefined ? '' : instance.id}@${formatHostPort(instance)}`;
}

/** The instances of one service: those that are listed, and those of ours that linger. */
export class Fleet implements EndpointOwner {
  readonly settings: ClientSettings;
  readonly heartbeat = new Heartbeat();
  readonly #listener: FleetListener;
  readonly #endpoints = new Map<string, Endpoint>();
  readonly #lingering: Lingering;

  constructor(settings: ClientSettings, listener: FleetListener, lingerMs?: number) {
    this.settings = settings;
    this.#listener = listener;
    this.#lingering = new Lingering((endpoint) => {
      this.#remove(endpoint);
      listener.onChange();
    }, lingerMs);
  }

  get endpoints(): Endpoint[] {
    return [...this.#endpoints.values()];
  }

  update(instances: readonly Instance[]): void {
    const listed = new Map(instances.map((instance) => [keyOf(instance), instance]));
    for (const [key, instance] of listed) {
      const endpoint = this.#endpoints.get(key);
      if (endpoint === undefined) {
        this.#endpoints.set(key, new Endpoint(instance, this));
      } else {
        endpoint.instance = instance;
        this.#lingering.delete(endpoint);
      }
    }
    for (const [key, endpoint] of this.#endpoints) {
      if (listed.has(key)) continue;
      // Ours say when they leave. One that vanished without a word has more likely lost ZooKeeper.
      if (endpoint.greets && this.#answers(endpoint)) this.#lingering.add(endpoint);
      else this.#remove(endpoint);
    }
    this.#listener.onChange();
  }

  close(): void {
    for (const endpoint of this.endpoints) this.#remove(endpoint);
  }

  onStateChange(endpoint: Endpoint, previous: EndpointState, why: string): void {
    const { logger, name } = this.settings;
    const { state, address } = endpoint;
    if (this.#lingering.has(endpoint) && !this.#answers(endpoint)) {
      logger.debug(`${name} at ${address} has left. ${why}`);
      this.#remove(endpoint);
    } else if (state === 'active') {
      const level = previous === 'doubted' ? 'debug' : 'info';
      logger[level](`${name} at ${address} is back in use. ${why}`);
    } else {
      const level = state === 'draining' || state === 'doubted' ? 'debug' : 'warn';
      logger[level](`${name} at ${address} is ${state}. ${why}`);
    }
    this.#listener.onChange();
  }

  /** A bad request fails on every instance, so errors alone never take out more than half. */
  canSpare(): boolean {
    const active = this.endpoints.filter(({ state }) => state === 'active').length;
    return (active - 1) * 2 >= this.#endpoints.size;
  }

  hasAlternative(call: PendingCall): boolean {
    return this.#listener.hasAlternative(call);
  }

  #answers({ state }: Endpoint): boolean {
    return state === 'active' || state === 'doubted' || state === 'failing';
  }

  #remove(endpoint: Endpoint): void {
    this.#endpoints.delete(keyOf(endpoint.instance));
    this.#lingering.delete(endpoint);
    endpoint.retire();
  }
}
