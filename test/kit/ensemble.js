import { servingMode } from '../../packages/cli/dist/local-zookeeper/index.js';
import { freePort } from './free-port.js';
import { tempDir } from './temp-dir.js';
import { until } from './until.js';
import { zooKeeperAt } from './zookeeper.js';

const IDS = [1, 2, 3];

/**
 * Three ZooKeepers on loopback. Each of `members` is as from `startZooKeeper`. `settings` are lines
 * of zoo.cfg; the limits are in ticks of 200 ms, and generous, for a loaded machine.
 */
export async function startEnsemble(settings) {
  const config = { initLimit: 50, syncLimit: 25, ...settings };
  for (const id of IDS) {
    config[`server.${id}`] = `127.0.0.1:${await freePort()}:${await freePort()}`;
  }
  const members = [];
  for (const id of IDS) {
    members.push(zooKeeperAt(await freePort(), tempDir({ myid: String(id) }), config));
  }

  const ensemble = {
    members,
    address: members.map((member) => member.address).join(','),
    /** Resolves to the member that leads, once one does. */
    leader: () =>
      until(
        async () => {
          const modes = await Promise.all(members.map((member) => servingMode(member.port)));
          return members[modes.indexOf('leader')];
        },
        { intervalMs: 50, what: 'a ZooKeeper leader' },
      ),
    /** Resolves to the member that was killed. */
    async killLeader() {
      const leader = await ensemble.leader();
      await leader.stop();
      return leader;
    },
    /** Kills all but one follower, and resolves to that one. */
    async loseQuorum() {
      const leader = await ensemble.leader();
      const survivor = members.find((member) => member !== leader);
      await Promise.all(members.map((member) => member !== survivor && member.stop()));
      return survivor;
    },
    /** Starts each member that is stopped, and resolves once all serve. */
    async restore() {
      await Promise.all(members.map((member) => member.start()));
    },
  };
  await ensemble.restore();
  return ensemble;
}
