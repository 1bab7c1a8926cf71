import { auditedDocument, auditedUsers, type Recording } from './audit/recording.js';
import type { Governance } from './open-governance.js';

const quoted = (name: string): string => JSON.stringify(name);

/** The same governance, with every write put on record. The console and the command line use it. */
export function auditedGovernance(governance: Governance, recording: Recording): Governance {
  return {
    ...governance,
    servicePolicy(of) {
      const target = `the policy of service ${quoted(of.service)}`;
      return auditedDocument(governance.servicePolicy(of), of, target, recording);
    },
    appPolicy(of) {
      const target = `the policy of application ${quoted(of.app)}`;
      return auditedDocument(governance.appPolicy(of), of, target, recording);
    },
    referencePolicy(of) {
      const target = `the policy of calls from ${quoted(of.app)} to ${quoted(of.service)}`;
      return auditedDocument(governance.referencePolicy(of), of, target, recording);
    },
    configuration(of = {}) {
      const whose = of.app
        ? `application ${quoted(of.app)}`
        : `group ${quoted(of.group ?? 'default')}`;
      const target = `the configuration of ${whose}`;
      return auditedDocument(governance.configuration(of), of, target, recording);
    },
    users: auditedUsers(governance.users, recording),
  };
}
