import { z } from 'zod';
import { callListener, checkOptions, errorText, strictOptions } from '#support';
import {
  checkRevision,
  ConflictError,
  decodeName,
  editDocument,
  fieldsOf,
  isStoreError,
  mirrorFolder,
  paths,
  revisionOf,
  StoreError,
  subscribe,
  valueOf,
  type Document,
  type EditOptions,
  type Fields,
  type Scope,
  type Store,
  type StoreNode,
  type Subscription,
} from '#store';
import { hashPassword, passwordHashRule, passwordMatches } from './password-hash.js';

/** In rising order: a viewer reads, an operator also calls and edits, an admin also keeps users. */
export const ROLES = ['viewer', 'operator', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export interface User {
  readonly name: string;
  readonly role: Role;
  /** In ms on the scale of `Date.now()`. A login from before it should end. */
  readonly passwordSetAt: number;
  readonly revision: string;
}

/** The people who may log in to the console. There is no default user. */
export interface Users {
  list(): Promise<User[]>;
  add(name: string, user: { readonly password: string; readonly role: Role }): Promise<User>;
  update(
    name: string,
    change: { readonly password?: string; readonly role?: Role },
    options?: EditOptions,
  ): Promise<User>;
  remove(name: string, options?: EditOptions): Promise<void>;
  /** The user, if there is one of this name with this password. */
  verify(name: string, password: string): Promise<User | undefined>;
  /** Calls `listener` with all users now, and after each one is added, changed or removed. */
  watch(listener: (users: User[]) => void): Promise<Subscription>;
}

const MAX_PASSWORD = 1024;
export const userNameRule = z
  .string()
  .regex(/^[\p{L}\p{M}\p{N}_.@+-]{1,64}$/u, 'a name has 1 to 64 letters, digits or any of _.@+-');
const userRule = strictOptions({
  password: z.string().min(8, 'a password has at least 8 characters').max(MAX_PASSWORD),
  role: z.enum(ROLES),
});
const storedRule = z.object({
  role: z.enum(ROLES),
  password: passwordHashRule,
  passwordSetAt: z.number(),
});
type StoredUser = z.infer<typeof storedRule>;

export function userDocument(name: string): Document<StoredUser> {
  return {
    path: paths.user(name),
    title: `the user "${name}"`,
    rule: storedRule,
    secret: true,
    remedy: 'Remove it with: thriftkeeper user remove',
  };
}

/** Made before the first user, and as a secret, so that strangers cannot even list the names. */
export async function createUsersFolder(store: Store): Promise<void> {
  await store.create(paths.users, Buffer.alloc(0), { secret: true }).catch((error: unknown) => {
    if (!isStoreError(error, 'NODE_EXISTS')) throw error;
  });
}

function storedIn(name: string, node: StoreNode): StoredUser {
  const document = userDocument(name);
  return valueOf(document, fieldsOf(document, node));
}

function toUser(name: string, { role, passwordSetAt }: StoredUser, revision: string): User {
  return { name, role, passwordSetAt, revision };
}

const userIn = (name: string, node: StoreNode): User =>
  toUser(name, storedIn(name, node), revisionOf(node));
const byName = (users: Iterable<User>): User[] =>
  [...users].sort((a, b) => a.name.localeCompare(b.name));
const noSuchUser = (name: string): Error =>
  new StoreError('NO_NODE', `There is no user "${name}". To see them: thriftkeeper user list`);

async function storedFields({
  password,
  role,
}: {
  password?: string;
  role?: Role;
}): Promise<Fields> {
  return {
    ...(role && { role }),
    ...(password && { password: await hashPassword(password), passwordSetAt: Date.now() }),
  };
}

export function usersIn(scope: Scope): Users {
  const { store, logger } = scope;

  async function write(
    name: string,
    edit: (node: StoreNode | undefined) => Fields,
    options?: EditOptions,
  ): Promise<User> {
    const { value, revision } = (await editDocument(store, userDocument(name), edit, options))!;
    return toUser(name, value!, revision);
  }

  async function readOrSkip(name: string): Promise<User[]> {
    const node = await store.get(paths.user(name));
    try {
      return node ? [userIn(name, node)] : [];
    } catch (error) {
      logger.warn(errorText(error));
      return [];
    }
  }

  return {
    async list() {
      const names = (await store.children(paths.users)) ?? [];
      return byName((await Promise.all(names.map(decodeName).map(readOrSkip))).flat());
    },

    async add(name, user) {
      checkOptions('Cannot add the user', userNameRule, name);
      const fields = await storedFields(checkOptions('Cannot add the user', userRule, user));
      await createUsersFolder(store);
      return write(name, (node) => {
        if (node) throw new ConflictError(`There is a user "${name}" already.`);
        return fields;
      });
    },

    async update(name, change, options) {
      const checked = checkOptions('Cannot change the user', userRule.partial(), change);
      const fields = await storedFields(checked);
      const edit = (node: StoreNode | undefined): Fields => {
        if (!node) throw noSuchUser(name);
        return { ...fieldsOf(userDocument(name), node), ...fields };
      };
      return write(name, edit, options);
    },

    async remove(name, { revision } = {}) {
      const node = await store.get(paths.user(name));
      if (!node) throw noSuchUser(name);
      checkRevision(userDocument(name), node, revision);
      try {
        await store.delete(paths.user(name), revision === undefined ? undefined : node.version);
      } catch (error) {
        if (!isStoreError(error, 'BAD_VERSION')) throw error;
        throw new ConflictError(`Someone else has just changed the user "${name}".`);
      }
    },

    async verify(name, password) {
      if (typeof password !== 'string' || password.length > MAX_PASSWORD) return undefined;
      const node = userNameRule.safeParse(name).success
        ? await store.get(paths.user(name))
        : undefined;
      const matches = await passwordMatches(password, node && storedIn(name, node).password);
      return matches ? userIn(name, node!) : undefined;
    },

    watch: (listener) =>
      subscribe(
        scope,
        mirrorFolder(
          store,
          {
            path: paths.users,
            data: 'watch',
            parse: (name, node) => userIn(decodeName(name), node),
            logger,
          },
          (users) => callListener(logger, 'the users', () => listener(byName(users.values()))),
        ),
      ),
  };
}
