import type { Candidate } from '../options/balancer.js';
import type { Endpoint } from './endpoint.js';

/** An endpoint as selectors and balancers see it, with its weight under the present policy. */
export class Member implements Candidate {
  readonly address: string;
  readonly weight: number;
  readonly zone: string | undefined;
  readonly version: string | undefined;
  readonly metadata: Readonly<Record<string, string>>;
  /** Private, so that a user's balancer can print or copy a candidate. */
  readonly #endpoint: Endpoint;

  constructor(endpoint: Endpoint, weight: number) {
    this.#endpoint = endpoint;
    this.address = endpoint.address;
    this.weight = weight;
    this.zone = endpoint.instance.zone;
    this.version = endpoint.instance.version;
    this.metadata = endpoint.instance.metadata ?? {};
  }

  static endpointOf(member: Member): Endpoint {
    return member.#endpoint;
  }

  get inFlight(): number {
    return this.#endpoint.track.inFlight;
  }

  get latencyMs(): number {
    return this.#endpoint.latency.at(performance.now());
  }
}
