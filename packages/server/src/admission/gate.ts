import satisfies from 'semver/functions/satisfies.js';
import type { Logger } from '#interface';
import type { Failure } from '#wire';
import { keyMatches, type ProviderRules } from '#governance';
import type { Candidate } from './candidate.js';
import { sameLimit, type Quota, type QuotaLimit } from './quota.js';
import { Verdicts } from './verdicts.js';

export type MakeQuota = (service: string, limit: QuotaLimit) => Quota;

/** In report-only mode, each caller that would be refused is logged once in this time. */
const REPORT_EVERY_MS = 60_000;
const MAX_REPORTED_CALLERS = 256;

/** Parsing a range takes time that grows with it, and no real one is this long. */
const MAX_RANGE_LENGTH = 256;

/** One service's policy, as it applies to each call: key, version and quota. */
export class Gate {
  quota: Quota | undefined;
  readonly #service: string;
  readonly #version: string | undefined;
  readonly #makeQuota: MakeQuota;
  readonly #logger: Logger;
  readonly #ranges: Verdicts;
  #keys: Verdicts | undefined;
  #rules: ProviderRules | undefined;
  readonly #reported = new Set<string>();
  #reportedUntil = 0;

  constructor(service: string, version: string | undefined, makeQuota: MakeQuota, logger: Logger) {
    this.#service = service;
    this.#version = version;
    this.#makeQuota = makeQuota;
    this.#logger = logger;
    this.#ranges = new Verdicts(
      (range) =>
        version !== undefined &&
        range.length <= MAX_RANGE_LENGTH &&
        satisfies(version, range, { includePrerelease: true }),
    );
  }

  setRules(rules: ProviderRules): void {
    const { quota, keys } = rules;
    if (!sameLimit(quota, this.#rules?.quota)) {
      this.quota = quota && this.#makeQuota(this.#service, quota);
    }
    this.#keys = keys.length > 0 ? new Verdicts((key) => keyMatches(key, keys)) : undefined;
    this.#rules = rules;
  }

  /** Why the call may not run, for its key or its version. */
  refusal(call: Candidate): Failure | undefined {
    const forKey = this.keyRefusal(call);
    const { range } = call.headers;
    if (forKey !== undefined || range === undefined || this.#ranges.passes(range)) return forKey;
    const has = this.#version === undefined ? 'no version' : `version ${this.#version}`;
    const message = `The caller asks for "${range.slice(0, MAX_RANGE_LENGTH)}", and this instance has ${has}.`;
    return { code: 'VERSION_MISMATCH', message, executed: 'no' };
  }

  keyRefusal(call: Candidate): Failure | undefined {
    const { key } = call.headers;
    if (this.#keys === undefined || (key !== undefined && this.#keys.passes(key))) return undefined;
    const problem = key === undefined ? 'sent no secret key' : 'sent a wrong secret key';
    if (this.#rules!.keyMode === 'report') return void this.#report(call, problem);
    const message = `The caller ${problem} for ${this.#service}.`;
    return { code: 'UNAUTHENTICATED', message, executed: 'no' };
  }

  overQuota(): Failure {
    const { calls, windowMs } = this.#rules?.quota ?? {};
    const message = `The instance has used its quota of ${calls} calls in ${windowMs} ms.`;
    return { code: 'QUOTA_EXCEEDED', message, executed: 'no' };
  }

  #report({ headers, responder, receivedAt }: Candidate, problem: string): void {
    if (receivedAt >= this.#reportedUntil) {
      this.#reported.clear();
      this.#reportedUntil = receivedAt + REPORT_EVERY_MS;
    }
    const app = headers.app?.slice(0, 100);
    const { host } = responder.peer;
    const who = `${host} ${app}`;
    if (this.#reported.has(who) || this.#reported.size >= MAX_REPORTED_CALLERS) return;
    this.#reported.add(who);
    this.#logger.warn(`A caller of ${this.#service} ${problem}, and would be refused.`, {
      host,
      app,
    });
  }
}
