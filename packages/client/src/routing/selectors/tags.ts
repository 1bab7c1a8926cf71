import type { Route, Selector } from './selector.js';

/** Tags can come from a request, so the routes that are kept for them have a bound. */
const MAX_ROUTES = 256;

/** Keeps a call on the members whose metadata has all its tags, if there is one. */
export const tagSelector: Selector = (members, next) => {
  const untagged = next(members);
  const routes = new Map<string, typeof untagged>();
  const routeFor = (tags: [string, string][]): Route<ReturnType<typeof untagged>> => {
    const key = JSON.stringify(tags);
    let route = routes.get(key);
    if (route === undefined) {
      const matching = members.filter(({ metadata }) =>
        tags.every(([name, value]) => metadata[name] === value),
      );
      if (matching.length === 0 || matching.length === members.length) return untagged;
      if (routes.size === MAX_ROUTES) routes.clear();
      routes.set(key, (route = next(matching)));
    }
    return route;
  };
  return (call) => (call.tags === undefined ? untagged : routeFor(Object.entries(call.tags)))(call);
};
