import zookeeper from 'node-zookeeper-client';
import { errorText } from '#support';
import { parentPath, ROOT_PATH } from '../tree/paths.js';
import { BaseStore, type WatchKind } from '../tree/base-store.js';
import { checkData, refusal } from '../tree/limits.js';
import {
  isStoreError,
  StoreError,
  type CreateOptions,
  type Store,
  type StoreNode,
} from '../tree/store.js';
import type { Answer } from './link.js';
import { Supervisor, type SupervisorOptions } from './supervisor.js';

/** A burst of joins costs one listing in this time, and a single join is still seen at once. */
const LISTING_SPACING_MS = 40;
const ANY_VERSION = -1;

const { CreateMode, Exception } = zookeeper;
const { OPEN_ACL_UNSAFE, CREATOR_ALL_ACL, READ_ACL_UNSAFE } = zookeeper.ACL as unknown as Record<
  'OPEN_ACL_UNSAFE' | 'CREATOR_ALL_ACL' | 'READ_ACL_UNSAFE',
  zookeeper.ACL[]
>;

const REFUSAL_CODES = new Map<number, Parameters<typeof refusal>[0]>([
  [Exception.NO_NODE, 'NO_NODE'],
  [Exception.NODE_EXISTS, 'NODE_EXISTS'],
  [Exception.NOT_EMPTY, 'NOT_EMPTY'],
  [Exception.BAD_VERSION, 'BAD_VERSION'],
  [Exception.NO_CHILDREN_FOR_EPHEMERALS, 'INVALID'],
  [Exception.BAD_ARGUMENTS, 'INVALID'],
]);

/** The library's typings call the 64-bit fields numbers; they are 8-byte buffers. */
interface Stat {
  readonly version: number;
  readonly czxid: Buffer;
  readonly ephemeralOwner: Buffer;
}

function toNode(data: Buffer | undefined, stat: Stat): StoreNode {
  return {
    data: data ?? Buffer.alloc(0),
    version: stat.version,
    owner: stat.ephemeralOwner.some(Boolean) ? stat.ephemeralOwner.toString('hex') : undefined,
    createdOrder: stat.czxid.readBigInt64BE(),
  };
}

function undefinedIfMissing(error: unknown): undefined {
  if (isStoreError(error, 'NO_NODE')) return undefined;
  throw error;
}

/** The store on a ZooKeeper ensemble. It begins to connect when it is made. */
export class ZooKeeperStore extends BaseStore implements Store {
  readonly #options: SupervisorOptions;
  readonly #supervisor: Supervisor;
  /** Added here, not by the library, so that a missing chroot is made like any other parent. */
  readonly #chroot: string;
  /** One function for each kind, because the library keeps every distinct one until it fires. */
  readonly #watchers = { node: this.#watcher('node'), children: this.#watcher('children') };

  constructor(options: SupervisorOptions) {
    super(options.ensemble.address, LISTING_SPACING_MS, options.logger);
    this.#options = options;
    this.#chroot = options.ensemble.chroot;
    this.#supervisor = new Supervisor(options, (connected, session) =>
      this.setState(connected ? 'connected' : 'disconnected', session),
    );
  }

  get sessionTimeoutMs(): number {
    return this.#supervisor.sessionTimeoutMs;
  }

  get localAddress(): string | undefined {
    return this.#supervisor.localAddress;
  }

  get problem(): string | undefined {
    return this.#supervisor.problem;
  }

  async create(path: string, data: Buffer, options: CreateOptions = {}): Promise<string> {
    const full = this.#locate(path);
    checkData(path, data);
    const { ephemeral, sequential, secret } = options;
    const mode =
      (ephemeral ? CreateMode.EPHEMERAL : 0) | (sequential ? CreateMode.PERSISTENT_SEQUENTIAL : 0);
    const made = await this.#createWithParents(full, data, this.#acl(secret), mode);
    return made.slice(this.#chroot.length) || '/';
  }

  async set(path: string, data: Buffer, version = ANY_VERSION): Promise<number> {
    const full = this.#locate(path);
    checkData(path, data);
    const stat = await this.#request<zookeeper.Stat>(full, (client, answer) =>
      client.setData(full, data, version, answer),
    );
    return stat.version;
  }

  async delete(path: string, version = ANY_VERSION): Promise<void> {
    const full = this.#locate(path);
    if (path === '/') throw refusal('INVALID', path);
    await this.#request<void>(full, (client, answer) => client.remove(full, version, answer));
  }

  async close(): Promise<void> {
    const closed = this.#supervisor.close();
    this.setState('closed', undefined);
    await closed;
  }

  protected async readNode(path: string, watch: boolean): Promise<StoreNode | undefined> {
    const full = this.#locate(path);
    const [data, stat] = await this.#request<[Buffer | undefined, unknown]>(
      full,
      (client, answer) =>
        client.getData(full, this.#watcherIf(watch, 'node'), (error, ...read) =>
          answer(error, read),
        ),
    ).catch((error: unknown) => undefinedIfMissing(error) ?? []);
    return stat === undefined ? undefined : toNode(data, stat as Stat);
  }

  protected async readChildren(path: string, watch: boolean): Promise<string[] | undefined> {
    const full = this.#locate(path);
    return this.#request<string[]>(full, (client, answer) =>
      client.getChildren(full, this.#watcherIf(watch, 'children'), answer),
    ).catch(undefinedIfMissing);
  }

  protected async awaitCreation(path: string, kind: WatchKind): Promise<boolean> {
    const full = this.#locate(path);
    const stat = await this.#request<zookeeper.Stat | null>(full, (client, answer) =>
      client.exists(full, this.#watchers[kind], answer),
    );
    return stat !== null;
  }

  #watcher(kind: WatchKind): (event: zookeeper.Event) => void {
    return (event) => this.fire(kind, event.getPath().slice(this.#chroot.length) || '/');
  }

  /** The library takes `undefined` for no watcher, though its typings do not say so. */
  #watcherIf(watch: boolean, kind: WatchKind): (event: zookeeper.Event) => void {
    return (watch ? this.#watchers[kind] : undefined)!;
  }

  /** The path as ZooKeeper has it, if an operation on it can be tried now. */
  #locate(path: string): string {
    this.admit(path);
    return path === '/' ? this.#chroot || '/' : this.#chroot + path;
  }

  #acl(secret = false): zookeeper.ACL[] {
    if (this.#options.auth === undefined) return OPEN_ACL_UNSAFE;
    return secret ? CREATOR_ALL_ACL : [...CREATOR_ALL_ACL, ...READ_ACL_UNSAFE];
  }

  /**
   * A folder's ACL says who may add and remove its children. Ours are closed to strangers, but a
   * chroot or another stack's folder must stay open to the programs that share it.
   */
  #folderAcl(full: string): zookeeper.ACL[] {
    return `${full}/`.startsWith(`${this.#chroot}${ROOT_PATH}/`) ? this.#acl() : OPEN_ACL_UNSAFE;
  }

  /** Works upwards, so it needs no right to create in ancestors that already exist. */
  async #createWithParents(
    full: string,
    data: Buffer,
    acl: zookeeper.ACL[],
    mode: number,
  ): Promise<string> {
    const create = (): Promise<string> =>
      this.#request(full, (client, answer) => client.create(full, data, acl, mode, answer));
    const made = await create().catch(undefinedIfMissing);
    if (made !== undefined) return made;
    const folder = parentPath(full);
    try {
      const folderAcl = this.#folderAcl(folder);
      await this.#createWithParents(folder, Buffer.alloc(0), folderAcl, CreateMode.PERSISTENT);
    } catch (error) {
      if (!isStoreError(error, 'NODE_EXISTS')) throw error;
    }
    return create();
  }

  async #request<T>(
    full: string,
    send: (client: zookeeper.Client, answer: Answer<T>) => void,
  ): Promise<T> {
    this.admit('/');
    try {
      return await this.#supervisor.link!.request(send);
    } catch (error) {
      throw error instanceof StoreError ? error : this.#explain(error, full);
    }
  }

  #explain(error: unknown, full: string): StoreError {
    const { code } = error as zookeeper.Exception;
    const known = REFUSAL_CODES.get(code);
    if (known) return refusal(known, full);
    const { auth, ensemble } = this.#options;
    if (code === Exception.NO_AUTH) {
      const advice =
        auth === undefined
          ? 'Pass auth: "user:password" to connectRegistry; bootstrap, loadSettings and the command line read THRIFTKEEPER_AUTH.'
          : `Check the user "${auth.split(':', 1)[0]}" and its password: a wrong one still connects.`;
      return new StoreError(
        'NO_AUTH',
        `ZooKeeper at ${ensemble.address} denies access to ${full}. ${advice}`,
      );
    }
    return new StoreError(
      'DISCONNECTED',
      `ZooKeeper at ${ensemble.address} failed on ${full}: ${errorText(error)}`,
      { cause: error },
    );
  }
}
