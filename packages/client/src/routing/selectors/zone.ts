import type { Selector } from './selector.js';

/** Keeps calls in `zone` while it has a member. */
export function zoneSelector(zone: string): Selector {
  return (members, next) => {
    const near = members.filter((member) => member.zone === zone);
    return next(near.length > 0 ? near : members);
  };
}
