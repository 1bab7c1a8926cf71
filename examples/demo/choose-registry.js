import {
  findZooKeeper,
  HOW_TO_INSTALL,
  startLocalZooKeeper,
} from '../../packages/cli/dist/local-zookeeper/index.js';

/**
 * The registry of the demo, which it announces. `isOwn` means that it ends with the demo, so that
 * nobody else relies on what is in it.
 */
export async function chooseRegistry() {
  const given = process.env.THRIFTKEEPER_REGISTRY?.trim();
  if (given) {
    console.log(`Registry: ${given}, from THRIFTKEEPER_REGISTRY.`);
    return { address: given, isOwn: given.startsWith('memory:'), async stop() {} };
  }

  const installation = findZooKeeper();
  if (!installation) {
    console.log('Registry: memory:demo, inside this process, since no ZooKeeper is installed.');
    console.log(HOW_TO_INSTALL);
    return { address: 'memory:demo', isOwn: true, async stop() {} };
  }

  const { address, stop } = await startLocalZooKeeper({ installation });
  console.log(`Registry: ${address}, a ZooKeeper started from ${installation.home}.`);
  return { address, isOwn: true, stop };
}
