import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { connectRegistry } from 'thriftkeeper/registry';
import { outsideTest } from '../kit/clean-up.js';
import {
  defer,
  recordingLogger,
  startEnsemble,
  startFaultProxy,
  startNode,
  tempDir,
  until,
} from '../kit/index.js';
import { labClient } from '../kit/lab.js';

export const SESSION_TIMEOUT_MS = 2000;

/** A proxy in front of each member of the ensemble. */
async function linksTo(ensemble) {
  const proxies = await Promise.all(ensemble.members.map(({ port }) => startFaultProxy(port)));
  return {
    address: proxies.map(({ address }) => address).join(','),
    silence: () => proxies.forEach((proxy) => proxy.silence()),
    restore: () => proxies.forEach((proxy) => proxy.restore()),
  };
}

/** A three-node ensemble, three server processes, and a registry connection for clients. */
export class World {
  servers = [];
  #started = 0;
  #journal = join(tempDir({ journal: '' }), 'journal');

  static async create() {
    const world = new World();
    world.ensemble = await startEnsemble({ '4lw.commands.whitelist': '*' });
    world.serverLinks = await linksTo(world.ensemble);
    world.clientLinks = await linksTo(world.ensemble);
    world.registry = await connectRegistry(world.clientLinks.address, {
      sessionTimeoutMs: SESSION_TIMEOUT_MS,
      logger: recordingLogger(),
    });
    defer(() => world.registry.close());
    await Promise.all([1, 2, 3].map(() => world.join()));
    return world;
  }

  client(options) {
    return labClient({ registry: this.registry, ...options });
  }

  /** Starts a server. With a `group`, it is apart from the three. */
  async join(options = {}) {
    const name = `s${++this.#started}`;
    const settings = {
      name,
      zooKeeper: this.serverLinks.address,
      sessionTimeoutMs: SESSION_TIMEOUT_MS,
      journal: this.#journal,
      ...options,
    };
    const env = { THRIFTKEEPER_LOG_LEVEL: 'error' };
    const start = () =>
      startNode('test/faults/lab-process.js', [JSON.stringify(settings)], { env });
    // It belongs to the world, which outlives the test that starts it.
    const child = outsideTest(start);
    const { port } = await child.waitForMessage(undefined, { timeoutMs: 40_000 });
    const footprint = () => (child.send('footprint'), child.waitForMessage());
    const server = { name, child, port, address: `127.0.0.1:${port}`, footprint };
    if (!options.group) this.servers.push(server);
    return server;
  }

  /** Resolves to how the process ended. */
  leave(server, signal = 'SIGTERM') {
    this.servers = this.servers.filter((other) => other !== server);
    return server.child.kill(signal);
  }

  /** Restarts the ensemble with no data. */
  async wipe() {
    const { ensemble } = this;
    await Promise.all(ensemble.members.map((member) => member.stop()));
    for (const member of ensemble.members) member.wipe();
    await ensemble.restore();
  }

  /** Resolves once ZooKeeper lists exactly `count` servers of the group. */
  async lists(count, group = 'default') {
    const listed = async () => {
      const client = await (await this.ensemble.leader()).client();
      const path = `/thriftkeeper/groups/${group}/services/Lab/providers`;
      return (await client.children(path).finally(() => client.close())).length === count;
    };
    await until(listed, {
      timeoutMs: 40_000,
      intervalMs: 100,
      what: `${count} registered servers`,
    });
  }

  /** The ids of the calls that handlers have begun since this was last asked, with repeats. */
  takeRuns() {
    const ids = readFileSync(this.#journal, 'utf8').split('\n').filter(Boolean).map(Number);
    truncateSync(this.#journal);
    return ids;
  }
}
