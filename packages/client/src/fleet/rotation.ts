import satisfies from 'semver/functions/satisfies.js';
import type { ConsumerRules } from '#governance';
import type { BalancedCall, Candidate } from '../balancers/balancer.js';
import { hashText } from '../balancers/consistent-hash.js';
import { weightedChoice } from '../balancers/weighted-choice.js';
import type { ClientSettings } from '../options.js';
import type { Endpoint } from './endpoint.js';

/** A warming instance starts at this share of its weight, and gains as much at each step. */
const WARM_UP_STEP = 0.1;

export class Member implements Candidate {
  readonly endpoint: Endpoint;
  readonly address: string;
  readonly weight: number;
  readonly zone: string | undefined;
  readonly version: string | undefined;
  readonly metadata: Readonly<Record<string, string>>;

  constructor(endpoint: Endpoint, weight: number) {
    this.endpoint = endpoint;
    this.address = endpoint.address;
    this.weight = weight;
    this.zone = endpoint.instance.zone;
    this.version = endpoint.instance.version;
    this.metadata = endpoint.instance.metadata ?? {};
  }

  get inFlight(): number {
    return this.endpoint.inFlight;
  }

  get latencyMs(): number {
    return this.endpoint.latency.at(performance.now());
  }
}

export function inRange(version: string | undefined, range: string): boolean {
  return version !== undefined && satisfies(version, range, { includePrerelease: true });
}

/** Who may get calls, as of one moment. It is built anew after any change, never for each call. */
export class Rotation {
  /** The instances that policy allows, by health. */
  readonly active: readonly Member[];
  readonly ejected: readonly Member[];
  /** Runs the balancer. Absent when no instance is active. */
  readonly pick: ((call: BalancedCall) => Candidate) | undefined;
  /** When warm-up changes a weight next, on the clock of `performance.now()`. */
  validUntil = Infinity;

  constructor(endpoints: readonly Endpoint[], settings: ClientSettings, rules: ConsumerRules) {
    // A fixed address has no known version: there, the server checks the range.
    const range =
      settings.addresses || settings.layout ? undefined : (rules.version ?? settings.version);
    const members = endpoints.flatMap((endpoint) => {
      const { instance, address, state } = endpoint;
      const { weight = instance.weight, enabled = true } = rules.instances[address] ?? {};
      if (!enabled || weight <= 0 || state === 'draining' || state === 'gone') return [];
      if (range !== undefined && !inRange(instance.version, range)) return [];
      return new Member(endpoint, weight * this.#warmth(endpoint, settings.warmUpMs));
    });
    this.active = members.filter(({ endpoint }) => endpoint.state === 'active');
    this.ejected = members.filter(({ endpoint }) => endpoint.state !== 'active');
    this.pick = this.active.length > 0 ? picker(this.active, settings, rules.split) : undefined;
  }

  #warmth({ startedAt }: Endpoint, warmUpMs: number | undefined): number {
    const progress = warmUpMs === undefined ? 1 : (Date.now() - startedAt) / warmUpMs;
    if (progress >= 1) return 1;
    this.validUntil = performance.now() + warmUpMs! * WARM_UP_STEP;
    return Math.max(WARM_UP_STEP, progress);
  }
}

function picker(
  members: readonly Member[],
  settings: ClientSettings,
  split: ConsumerRules['split'],
): (call: BalancedCall) => Candidate {
  const shares = splitByVersion(members, split).map(({ weight, members }) => {
    const near = settings.preferZone ? members.filter(({ zone }) => zone === settings.zone) : [];
    return { weight, pick: settings.balancer(near.length > 0 ? near : members) };
  });
  if (shares.length === 1) return shares[0]!.pick;
  const choose = weightedChoice(shares);
  // A key stays on its side of the split. The prefix keeps that apart from its slot in the balancer.
  return (call) => {
    const { hashKey } = call;
    const fraction = hashKey === undefined ? Math.random() : hashText(`/${hashKey}`) / 2 ** 32;
    return choose(fraction).pick(call);
  };
}

interface Share {
  readonly weight: number;
  readonly members: readonly Member[];
}

/** Each range gets its percentage, and other versions the rest. A share with no instance lapses. */
function splitByVersion(members: readonly Member[], split: ConsumerRules['split'] = {}): Share[] {
  let others = members;
  let rest = 100;
  const shares: Share[] = Object.entries(split).map(([range, weight]) => {
    const matching = new Set(others.filter(({ version }) => inRange(version, range)));
    others = others.filter((member) => !matching.has(member));
    rest -= weight;
    return { weight, members: [...matching] };
  });
  const usable = [...shares, { weight: rest, members: others }].filter(
    (share) => share.weight > 0 && share.members.length > 0,
  );
  return usable.length > 0 ? usable : [{ weight: 100, members }];
}
