import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { launchZooKeeper } from '../../packages/cli/dist/local-zookeeper/index.js';
import { defer, deferToEndOfRun } from './clean-up.js';
import { freePort } from './free-port.js';
import { reapUnless } from './reaper.js';
import { tempDir } from './temp-dir.js';
import { connectPlainClient } from './zookeeper-client.js';
import { linkTo } from './zookeeper-link.js';

async function launch(options) {
  const server = await launchZooKeeper(options);
  if (server.pid) reapUnless(server.ended, server.pid);
  return server;
}

function endpoint(port, chroot = '') {
  const address = `127.0.0.1:${port}${chroot}`;
  return {
    port,
    chroot,
    /** The connect string. */
    address,
    /** Resolves to a fault proxy with its own `address` and `expireSession()`. */
    link: () => linkTo(port, chroot),
    /** Resolves to a plain session: `children`, `get`, `set`, `create`, `delete`, `close`. */
    client: () => connectPlainClient(address),
  };
}

let shared;
let chroots = 0;

async function startShared() {
  const server = await launch({ port: await freePort() });
  deferToEndOfRun(() => {
    shared = undefined;
    return server.stop();
  });
  await server.ready();
  return server;
}

/** A new, empty chroot on the one ZooKeeper of the run. It grants sessions from 400 ms to 60 s. */
export async function sharedZooKeeper() {
  const { port, address } = await (shared ??= startShared());
  const client = await connectPlainClient(address);
  const chroot = await client.create(`/test-${++chroots}`);
  await client.close();
  return endpoint(port, chroot);
}

/** A server that is not started yet. It keeps its port and its data across restarts. */
export function zooKeeperAt(port, dataDir, settings, javaOptions) {
  let running;
  const server = {
    ...endpoint(port),
    /** Resolves once it serves, which for a member of an ensemble takes a quorum. */
    async start() {
      running ??= launch({ port, dataDir, settings, javaOptions });
      await (await running).ready();
    },
    /** As `kill -9`. */
    async stop() {
      const stopping = running;
      running = undefined;
      await (await stopping)?.stop();
    },
    /** Freezes it with its connections open, until `resume()`. */
    pause: async () => process.kill((await running).pid, 'SIGSTOP'),
    resume: async () => process.kill((await running).pid, 'SIGCONT'),
    /** With `wipe`, it comes back with no nodes and no sessions. */
    async restart({ wipe = false } = {}) {
      await server.stop();
      if (wipe) server.wipe();
      await server.start();
    },
    /** Deletes the data of a stopped server. */
    wipe: () => rmSync(join(dataDir, 'version-2'), { recursive: true, force: true }),
  };
  defer(server.stop);
  return server;
}

/** A ZooKeeper of the test's own, to `stop`, `start`, `restart` and `wipe`. */
export async function startZooKeeper(settings, javaOptions) {
  const server = zooKeeperAt(await freePort(), tempDir(), settings, javaOptions);
  await server.start();
  return server;
}
