import { auditedGovernance, recordingTo, type Governance, type User } from '#governance';
import type { Parts } from '../http/parts.js';

/** The registry's governance, with each write logged under this user's name. */
export function governanceFor({ name }: User, { governance, lease, audit }: Parts): Governance {
  const recording = recordingTo(lease.store, (deed) => audit.record(name, deed));
  return auditedGovernance(governance, recording);
}
