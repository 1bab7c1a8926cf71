import type { Endpoint } from '../endpoint/endpoint.js';
import { Member } from '../endpoint/member.js';
import type { BalancedCall, Balancer, BalancerName, Candidate } from '../options/balancer.js';
import { BUILT_IN } from './balancers/built-in.js';

/** The instances that a call's next attempt must not go to. */
export interface Avoided {
  /** They work, so the call stays within their selection: they refused it, or have it now. */
  readonly busy: readonly Endpoint[];
  /** They drained or lost the connection, so the call is routed as if they were not there. */
  readonly lost: readonly Endpoint[];
}

/** A user's balancer that names only busy instances this often is taken to want no other. */
const MAX_ASKS = 32;

/** The instances that the selectors leave to a call, and the balancer's pick among them. */
export class Selection {
  readonly members: readonly Member[];
  readonly #balancer: BalancerName | Balancer;
  #picker: ((call: BalancedCall) => Candidate) | undefined;

  constructor(members: readonly Member[], balancer: BalancerName | Balancer) {
    this.members = members;
    this.#balancer = balancer;
  }

  /** Gives `undefined` when only avoided instances are left. Throws what a user's balancer does. */
  pick(call: BalancedCall, avoided: Avoided | undefined): Endpoint | undefined {
    const balancer = this.#balancer;
    if (typeof balancer === 'function') return this.#ask(balancer, call, avoided);
    this.#picker ??= BUILT_IN[balancer]()(this.members);
    const endpoint = Member.endpointOf(this.#picker(call) as Member);
    return avoided?.busy.includes(endpoint) ? this.#anyBut(avoided.busy) : endpoint;
  }

  #ask(balancer: Balancer, call: BalancedCall, avoided: Avoided | undefined): Endpoint | undefined {
    const picker = (this.#picker ??= balancer([...this.members]));
    const shown = { method: call.method, hashKey: call.hashKey, metadata: { ...call.metadata } };
    for (let asks = 0; asks < MAX_ASKS; asks++) {
      const member = picker(shown);
      if (!(member instanceof Member)) {
        throw new TypeError('it must return one of the candidates that it was given.');
      }
      const endpoint = Member.endpointOf(member);
      if (avoided?.busy.includes(endpoint)) continue;
      // A balancer may have kept a candidate from an earlier list.
      const usable = endpoint.health.state === 'active' && !avoided?.lost.includes(endpoint);
      return usable || this.members.includes(member) ? endpoint : this.#anyBut(avoided?.busy ?? []);
    }
    return undefined;
  }

  /** Returns a random endpoint that is not `busy`, without a scan of all. */
  #anyBut(busy: readonly Endpoint[]): Endpoint | undefined {
    const { members } = this;
    const offset = Math.floor(Math.random() * members.length);
    for (let i = 0; i < members.length; i++) {
      const endpoint = Member.endpointOf(members[(offset + i) % members.length]!);
      if (!busy.includes(endpoint)) return endpoint;
    }
    return undefined;
  }
}
