import type { Endpoint } from './endpoint.js';

const MAX_LINGER_MS = 5 * 60_000;
const PING_EVERY_MS = 2000;

/** Keeps pinging the instances that vanished from the list, and gives each up after a while. */
export class Lingering {
  readonly #stops = new Map<Endpoint, () => void>();
  readonly #giveUp: (endpoint: Endpoint) => void;
  readonly #lingerMs: number;

  constructor(giveUp: (endpoint: Endpoint) => void, lingerMs = MAX_LINGER_MS) {
    this.#giveUp = giveUp;
    this.#lingerMs = lingerMs;
  }

  has(endpoint: Endpoint): boolean {
    return this.#stops.has(endpoint);
  }

  add(endpoint: Endpoint): void {
    if (this.has(endpoint)) return;
    const stop = new AbortController();
    const verify = (): void => void endpoint.verify(stop.signal);
    const pings = setInterval(verify, PING_EVERY_MS).unref();
    const end = setTimeout(this.#giveUp, this.#lingerMs, endpoint).unref();
    this.#stops.set(endpoint, () => {
      clearInterval(pings);
      clearTimeout(end);
      stop.abort();
    });
    verify();
  }

  delete(endpoint: Endpoint): void {
    this.#stops.get(endpoint)?.();
    this.#stops.delete(endpoint);
  }
}
