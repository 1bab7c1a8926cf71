import { openGovernance } from 'thriftkeeper/registry';
import { defer, recordingLogger, sharedZooKeeper, until } from '../kit/index.js';

/** Opens something that has `close()`, until the end of the test. */
export async function opened(promise) {
  const thing = await promise;
  defer(() => thing.close());
  return thing;
}

/** An empty registry on a real ZooKeeper, and the means to govern the service `Lab` in it. */
export async function governed(given) {
  const zooKeeper = given ?? (await sharedZooKeeper());
  const registry = zooKeeper.address;
  const governance = await opened(openGovernance({ registry, logger: recordingLogger() }));
  return {
    zooKeeper,
    registry,
    governance,
    policy: governance.servicePolicy({ service: 'Lab' }),
    reference: governance.referencePolicy({ app: 'shop', service: 'Lab' }),
  };
}

/** The answer to one call, or the code that it failed with. */
export const outcome = (client) => client.whoami().catch((error) => error.code);

/** Waits until `count` calls in a row all end as `expected`. */
export function settlesOn(client, expected, count = 20) {
  return until(
    async () => {
      for (let i = 0; i < count; i++) if ((await outcome(client)) !== expected) return false;
      return true;
    },
    { what: `every call to end as ${expected}` },
  );
}
