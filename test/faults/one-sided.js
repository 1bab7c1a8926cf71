// Outages that cut off only one side, or in which a process starts. They are like scenarios.js, and
// run in `npm run chaos` and `npm run test:real`.
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { closeClient } from 'thriftkeeper/client';
import { connectRegistry, openGovernance } from 'thriftkeeper/registry';
import { commandLine } from '../cli/command-line.js';
import { outcome } from '../governance/fixtures.js';
import { freePort, recordingLogger, tempDir, until } from '../kit/index.js';
import { labClient, tally } from '../kit/lab.js';
import { losingNothing } from './under-load.js';
import { SESSION_TIMEOUT_MS } from './world.js';

let groups = 0;

/**
 * Runs a scenario on two servers of a new group, which have fixed ports, a `snapshotDir` and a key.
 * The application `shop` has that key in its reference policy.
 */
const inKeyedGroup = (scenario) => async (world) => {
  const [group, snapshotDir, logger] = [`keyed-${++groups}`, tempDir(), recordingLogger()];
  const governance = await openGovernance({ registry: world.registry, logger });
  await governance.servicePolicy({ group, service: 'Lab' }).update({ secretKey: 'key' });
  await governance
    .referencePolicy({ group, app: 'shop', service: 'Lab' })
    .update({ secretKey: 'key' });
  await governance.close();

  const start = (port) => world.join({ group, snapshotDir, port });
  const ports = [await freePort(), await freePort()];
  const servers = await Promise.all(ports.map(start));
  await world.lists(2, group);
  const registries = [];
  const fleet = {
    group,
    servers,
    start,
    /** The options of a client in a process that starts now. */
    async consumer() {
      const options = { snapshotDir, logger, sessionTimeoutMs: SESSION_TIMEOUT_MS };
      registries.push(await connectRegistry(world.clientLinks.address, options));
      return { registry: registries.at(-1), group, app: 'shop' };
    },
    async connectedConsumer() {
      const options = await fleet.consumer();
      await until(() => options.registry.state === 'connected');
      return options;
    },
    async restartEach(load) {
      for (const [index, server] of servers.entries()) {
        assert.equal((await world.leave(server)).code, 0);
        await load.reaches((servers[index] = await start(server.port)));
      }
    },
    async refusesStrangers() {
      const client = await labClient({
        addresses: servers.map(({ address }) => address),
        transport: 'header',
      });
      assert.deepEqual(await tally(20, () => outcome(client)), { UNAUTHENTICATED: 20 });
      await closeClient(client);
    },
  };
  try {
    const figures = await scenario(world, fleet);
    await mend(world);
    await world.lists(2, group);
    return figures;
  } finally {
    await mend(world);
    await Promise.all(servers.map((server) => world.leave(server)));
    await Promise.all(registries.map((registry) => registry.close()));
  }
};

async function mend(world) {
  for (const links of [world.serverLinks, world.clientLinks]) links.restore();
  await world.lists(3);
  await until(() => world.registry.state === 'connected');
}

async function cutOffClients(world, { registry }) {
  world.clientLinks.silence();
  await until(() => registry.state === 'disconnected');
}

export const ONE_SIDED = {
  'Only the servers lose ZooKeeper, and each stalls for 2.5 s': (world) =>
    losingNothing(world, { client: { idempotent: ['work'] } }, async (load) => {
      world.serverLinks.silence();
      await world.lists(0);
      for (const server of world.servers) {
        server.child.pause();
        await delay(2500);
        server.child.resume();
        await load.goesOnFor(200);
      }
      await mend(world);
      await load.reaches(...world.servers);
    }),

  'Only the client loses ZooKeeper, and the servers restart': inKeyedGroup(async (world, fleet) => {
    const client = await fleet.connectedConsumer();
    return losingNothing(world, { client, servers: fleet.servers }, async (load) => {
      await cutOffClients(world, client);
      await fleet.restartEach(load);
    });
  }),

  'A consumer with a key restarts in an outage': inKeyedGroup(async (world, fleet) => {
    const before = await fleet.connectedConsumer();
    await closeClient(await world.client(before));
    await cutOffClients(world, before);
    const options = { client: await fleet.consumer(), servers: fleet.servers };
    return losingNothing(world, options, (load) => load.goesOnFor(400));
  }),

  'The servers lose ZooKeeper first, then a consumer restarts': inKeyedGroup(
    async (world, fleet) => {
      const { servers, group } = fleet;
      const client = await fleet.connectedConsumer();
      await losingNothing(world, { client, servers }, async (load) => {
        world.serverLinks.silence();
        await world.lists(0, group);
        await load.goesOnFor(200);
      });
      await cutOffClients(world, client);
      const options = { client: await fleet.consumer(), servers };
      return losingNothing(world, options, (load) => load.goesOnFor(400));
    },
  ),

  'Everyone loses ZooKeeper, and the servers restart': inKeyedGroup(async (world, fleet) => {
    const client = await fleet.connectedConsumer();
    return losingNothing(world, { client, servers: fleet.servers }, async (load) => {
      world.serverLinks.silence();
      await cutOffClients(world, client);
      await fleet.restartEach(load);
      await fleet.refusesStrangers();
    });
  }),

  'Servers start on an emptied ZooKeeper, then an import': inKeyedGroup(async (world, fleet) => {
    const { servers, group } = fleet;
    const cli = commandLine(world.clientLinks.address);
    const input = await cli.text('export');
    await closeClient(await world.client(await fleet.connectedConsumer()));
    await Promise.all(servers.map((server) => world.leave(server)));
    await world.wipe();
    for (const [index, { port }] of servers.entries()) servers[index] = await fleet.start(port);
    await world.lists(2, group);
    await fleet.refusesStrangers();
    return losingNothing(
      world,
      { client: await fleet.connectedConsumer(), servers },
      async (load) => {
        const results = await cli.json('import', { input });
        const ours = results.filter(({ title }) => title.includes(`"${group}"`));
        assert.deepEqual(
          ours.map((result) => result.outcome),
          ['created', 'created'],
        );
        await load.goesOnFor(200);
        await fleet.refusesStrangers();
      },
    );
  }),
};
