import { openGovernance, registerMonitor } from 'thriftkeeper/registry';
import { defer } from '../test/kit/index.js';

/** Gives `Bench` a key, a quota that is counted but never reached, and a monitor. Returns the key. */
export async function govern(registry, url) {
  const secretKey = 'the-key-of-the-benchmark';
  const governance = await openGovernance({ registry });
  const quota = { calls: 10_000_000, windowMs: 1000 };
  await governance.servicePolicy({ service: 'Bench' }).update({ secretKey, quota });
  const monitor = await registerMonitor({ registry, url, token: secretKey });
  defer(() => monitor.close());
  await governance.close();
  return secretKey;
}
