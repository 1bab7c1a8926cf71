import { resolve } from 'node:path';
import { z } from 'zod';
import {
  checkOptions,
  defaultLogger,
  errorText,
  optionRules,
  strictOptions,
  type Logger,
} from '#interface';
import {
  closedError,
  Connection,
  DEFAULT_TIMEOUT_MS,
  openStore,
  unreachableError,
  untilConnected,
  type RegistryLease,
} from './connection.js';
import { parseRegistryAddress } from './registry-address.js';
import type { Store, StoreState } from './store/store.js';

/** With snapshots to fall back on, a start waits no longer than this for ZooKeeper. */
const OFFLINE_AFTER_MS = 1000;

export interface RegistryOptions {
  /**
   * How long a process that has gone silent stays registered, in ms. The default, 10,000, rides out
   * a leader election. ZooKeeper grants between 2 and 20 of its ticks.
   */
  readonly sessionTimeoutMs?: number;
  /** How long a start waits for ZooKeeper, in ms. The default, 10,000, lets both start together. */
  readonly connectTimeoutMs?: number;
  /** `user:password` for ZooKeeper's digest scheme. By default nodes are open to everyone. */
  readonly auth?: string;
  /** A folder for the last instance lists, so that clients can start in an outage. Default none. */
  readonly snapshotDir?: string;
  /** Where losing and regaining the connection is logged. Default: winston, on standard error. */
  readonly logger?: Logger;
}

/** A connection to pass as the `registry` of servers, clients and elections. */
export interface Registry extends AsyncDisposable {
  readonly address: string;
  readonly state: StoreState;
  /** The connection ends as soon as everything that it was passed to has closed too. */
  close(): Promise<void>;
}

const connectRules = strictOptions({
  sessionTimeoutMs: optionRules.milliseconds
    .min(100, 'expected at least 100: the unit is ms')
    .default(DEFAULT_TIMEOUT_MS),
  connectTimeoutMs: optionRules.milliseconds.default(DEFAULT_TIMEOUT_MS),
  auth: z
    .string('expected "user:password"')
    .regex(/^[^:]+:./s, 'expected "user:password"')
    .optional(),
  snapshotDir: optionRules.name.transform((dir) => resolve(dir)).optional(),
  logger: optionRules.logger.optional(),
});

const STORE_METHODS = [
  'onState',
  'create',
  'get',
  'children',
  'set',
  'delete',
  'watchChildren',
  'watchNode',
  'close',
] as const;

/** How to take a lease from each registry that `connectRegistry` gave out. */
const lessors = new WeakMap<Registry, () => RegistryLease>();
/** The connections of those who gave only an address. */
const sharedByAddress = new Map<string, Connection>();

/** The option `registry`: an address, or the result of `connectRegistry`. */
export const registryRule: z.ZodType<string | Registry> = z
  .custom<string | Registry>(
    (value) => typeof value === 'string' || lessors.has(value as Registry),
    'expected an address such as "zk1:2181,zk2:2181", or the awaited result of connectRegistry()',
  )
  .superRefine((value, context) => {
    try {
      if (typeof value === 'string') parseRegistryAddress(value);
    } catch (error) {
      context.addIssue({ code: 'custom', message: errorText(error) });
    }
  });

function checkStore(store: Store): Store {
  const missing = STORE_METHODS.find((method) => typeof store?.[method] !== 'function');
  if (missing === undefined) return store;
  throw new TypeError(
    `connectRegistry: expected an address or a Store first, but this has no method "${missing}".`,
  );
}

/**
 * Opens a connection of its own to ZooKeeper or `memory:NAME`, or takes over a store of yours.
 * It rejects if the store cannot be reached, unless there is a `snapshotDir`.
 */
export async function connectRegistry(
  addressOrStore?: string | Store,
  options: RegistryOptions = {},
): Promise<Registry> {
  const checked = checkOptions('connectRegistry', connectRules, options);
  const settings = { ...checked, logger: checked.logger ?? defaultLogger };
  let connection: Connection;
  if (typeof addressOrStore === 'string' || addressOrStore === undefined) {
    const target = parseRegistryAddress(addressOrStore);
    connection = new Connection(openStore(target, settings), target.address, settings);
  } else {
    connection = new Connection(checkStore(addressOrStore), 'custom-store', settings);
  }

  const lease = connection.lease();
  const { store, address, snapshotDir, connectTimeoutMs } = lease;
  if (snapshotDir === undefined) {
    await requireConnected(lease);
  } else if (!(await untilConnected(store, Math.min(connectTimeoutMs, OFFLINE_AFTER_MS)))) {
    settings.logger.warn(
      `ZooKeeper at ${address} is unreachable (${store.problem ?? 'no answer'}). ` +
        `Clients start from the snapshots in ${snapshotDir} until it is back.`,
    );
  }

  const close = (): Promise<void> => {
    lessors.set(registry, () => {
      throw closedError(address);
    });
    return lease.release();
  };
  const registry: Registry = {
    address,
    get state() {
      return store.state;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
  lessors.set(registry, () => connection.lease());
  return registry;
}

/**
 * A share of the connection that the option `registry` names. It rejects if the store stays
 * unreachable, except that `allowOffline` accepts that of a registry with a `snapshotDir`.
 */
export async function acquireRegistry(
  registry: string | Registry | undefined,
  options: { logger: Logger; allowOffline?: boolean },
): Promise<RegistryLease> {
  const lease =
    typeof registry === 'object'
      ? lessors.get(registry)!()
      : sharedConnection(registry, options.logger).lease();
  if (!options.allowOffline || lease.snapshotDir === undefined) await requireConnected(lease);
  return lease;
}

function sharedConnection(text: string | undefined, logger: Logger): Connection {
  const target = parseRegistryAddress(text);
  const { address } = target;
  let connection = sharedByAddress.get(address);
  if (connection) return connection;
  const settings = { ...connectRules.parse({}), logger };
  connection = new Connection(openStore(target, settings), address, settings, () =>
    sharedByAddress.delete(address),
  );
  sharedByAddress.set(address, connection);
  return connection;
}

async function requireConnected(lease: RegistryLease): Promise<void> {
  if (await untilConnected(lease.store, lease.connectTimeoutMs)) return;
  const error = unreachableError(lease);
  await lease.release();
  throw error;
}
