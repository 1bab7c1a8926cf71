import { Member } from '../endpoint/member.js';
import type { Candidate } from '../options/balancer.js';
import type { Rotation } from './rotation.js';

/** An instance as one client sees it, at one moment. */
export interface InstanceStatus extends Candidate {
  /** False while the client has ejected it. */
  readonly healthy: boolean;
  /** Why it is ejected. */
  readonly reason?: string;
}

/** The instances that policy lets the client call, by address. */
export function listInstances({ active, ejected }: Rotation): InstanceStatus[] {
  return [...active.members, ...ejected.members]
    .map((member): InstanceStatus => {
      const { address, weight, zone, version, metadata, inFlight, latencyMs } = member;
      const { state, reason } = Member.endpointOf(member).health;
      const health = state === 'active' ? { healthy: true } : { healthy: false, reason };
      const load = { inFlight, latencyMs };
      return { address, weight, zone, version, metadata: { ...metadata }, ...load, ...health };
    })
    .sort((a, b) => (a.address < b.address ? -1 : 1));
}
