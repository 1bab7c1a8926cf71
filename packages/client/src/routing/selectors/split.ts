import satisfies from 'semver/functions/satisfies.js';
import type { Member } from '../../endpoint/member.js';
import { hashText } from '../balancers/consistent-hash.js';
import { weightedChoice } from '../balancers/weighted-choice.js';
import type { Selector } from './selector.js';

type Split = Readonly<Record<string, number>>;

interface Share {
  readonly weight: number;
  readonly members: readonly Member[];
}

export function inRange(version: string | undefined, range: string): boolean {
  return version !== undefined && satisfies(version, range, { includePrerelease: true });
}

/** Divides calls among versions, by percentages for semver ranges. */
export function splitSelector(split: Split): Selector {
  return (all, next) => {
    const sides = sharesOf(all, split).map(({ weight, members }) => ({
      weight,
      route: next(members),
    }));
    if (sides.length === 1) return sides[0]!.route;
    const choose = weightedChoice(sides);
    // A key stays on its side. The prefix keeps that apart from its slot in the balancer.
    return (call) => {
      const { hashKey } = call;
      const fraction = hashKey === undefined ? call.draw : hashText(`/${hashKey}`) / 2 ** 32;
      return choose(fraction).route(call);
    };
  };
}

/** Each range gets its percentage, and other versions the rest. A share with no instance lapses. */
function sharesOf(members: readonly Member[], split: Split): Share[] {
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
