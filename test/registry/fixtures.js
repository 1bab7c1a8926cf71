import { randomUUID } from 'node:crypto';
import { acquireRegistry, connectRegistry, keepNode } from '../../packages/store/dist/internal.js';
import { instanceNodes, watchInstances } from '../../packages/discovery/dist/internal.js';
import { defer, recordingLogger, sharedZooKeeper, until } from '../kit/index.js';

export const PROVIDERS = '/thriftkeeper/groups/default/services/Calc/providers';

/** A connection that closes with the test: `{ registry, lease, store, logger }`. */
export async function connect(address, options) {
  const logger = recordingLogger();
  const registry = await connectRegistry(address, { logger, ...options });
  const lease = await acquireRegistry(registry, { logger, allowOffline: true });
  defer(() => Promise.all([registry.close(), lease.release()]));
  return { registry, lease, store: lease.store, logger };
}

export const memoryAddress = () => `memory:${randomUUID()}`;

/** A connection through a fault proxy (`link`), and a `plain` session that goes round it. */
export async function connectThroughProxy(options) {
  const zooKeeper = await sharedZooKeeper();
  const link = await zooKeeper.link();
  return {
    zooKeeper,
    link,
    plain: await zooKeeper.client(),
    ...(await connect(link.address, options)),
  };
}

export function record(port, changes) {
  return {
    id: `id${port}`,
    service: 'Calc',
    group: 'default',
    app: 'shop',
    host: '127.0.0.1',
    port,
    weight: 100,
    workers: 1,
    protocol: 1,
    tls: false,
    startedAt: 1700000000000,
    methods: ['add'],
    metadata: {},
    ...changes,
  };
}

export async function keep({ lease, logger }, spec) {
  const kept = await keepNode(lease, spec, logger);
  defer(() => kept.close());
  return kept;
}

export function register(connection, port, changes) {
  return keep(connection, instanceNodes(record(port, changes), [], { fixedPort: true })[0]);
}

/** Watches Calc. `lists` has every list that was published. */
export async function watch({ lease, logger }, layout) {
  const lists = [];
  const query = { group: 'default', service: 'Calc', layout };
  const handle = await watchInstances(lease, query, (list) => lists.push(list), logger);
  defer(() => handle.close());
  const ports = () =>
    lists
      .at(-1)
      .map(({ port }) => port)
      .sort((a, b) => a - b);
  const untilPorts = (...wanted) =>
    until(() => String(ports()) === String(wanted), {
      what: () => `ports ${wanted}, not ${ports()}`,
    });
  return { lists, ports, untilPorts, close: () => handle.close() };
}

const OPERATIONS = { 3: 'exists', 4: 'read', 12: 'list' };

/** Counts the reads that pass a proxy from now on, leaving out heartbeats. */
export function countReads(link) {
  const counts = { list: 0, read: 0, exists: 0 };
  let rest = Buffer.alloc(0);
  link.observers.add((chunk, direction) => {
    if (direction !== 'requests') return;
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= 4 && rest.length >= 4 + rest.readInt32BE()) {
      const operation = OPERATIONS[rest.readInt32BE(8)];
      if (operation && rest.readInt32BE(12) > 1) counts[operation]++;
      rest = rest.subarray(4 + rest.readInt32BE());
    }
  });
  return { counts, reset: () => Object.assign(counts, { list: 0, read: 0, exists: 0 }) };
}
