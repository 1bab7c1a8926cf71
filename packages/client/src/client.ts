import { z } from 'zod';
import { isService, type ClientOf, type Service } from '#interface';
import { checkOptions, MAX_TIMER_MS, strictOptions } from '#support';
import { warnOfUnusedSettings, withSettings } from '#settings';
import type { CallContext } from './call/call.js';
import { MethodPlan } from './call/method-plan.js';
import { mergeCallOptions, type CallOptions } from './options/call-options.js';
import { clientSettings, type ClientOptions } from './options/client-options.js';
import { settingsUse } from './options/settings-use.js';
import type { InstanceStatus } from './routing/instances.js';
import { Stack } from './stack.js';

export interface CloseOptions {
  /**
   * How long calls in flight may go on, in ms, before they fail with `CLOSED`. Default 5,000,
   * which leaves time within a server's own drain.
   */
  readonly timeoutMs?: number;
}

const closeRules = strictOptions({ timeoutMs: z.number().min(0).max(MAX_TIMER_MS).default(5000) });

/**
 * Symbols, since every string key of a client belongs to the IDL. The first is registered, so that
 * another installed copy of this package finds the handle, and leaves the work to this one.
 */
const HANDLE = Symbol.for('thriftkeeper.client');
const CONTEXT = Symbol('context');

/** What the functions below do to a client or a view. Later releases may add to it, and no more. */
interface Handle {
  withOptions(client: ClientObject, options: CallOptions): object;
  openSession(client: ClientObject): Promise<object>;
  instancesOf(client: ClientObject): InstanceStatus[];
  closeClient(client: ClientObject, options: CloseOptions): Promise<void>;
}

interface ClientObject {
  readonly [HANDLE]: Handle;
  [CONTEXT]?: CallContext;
}

/**
 * A client of `service` that spreads its calls over the live instances. It resolves once the
 * first list of instances has been read, even an empty one.
 */
export async function getBalancedClient<S extends Service>(
  service: S,
  options: ClientOptions = {},
): Promise<ClientOf<S>> {
  if (!isService(service)) {
    throw new TypeError(
      'getBalancedClient: the first argument must be a service from a generated module, loadIdl() or apacheService().',
    );
  }
  return withSettings(options, settingsUse(options ?? {}), (filled) => start(service, filled));
}

async function start<S extends Service>(service: S, options: ClientOptions): Promise<ClientOf<S>> {
  const settings = clientSettings(service, options);
  if (options.settings === undefined && !options.addresses) {
    warnOfUnusedSettings(settings.name, options, settings.logger);
  }
  const stack = new Stack(settings);
  const client = buildClient(service, stack);
  await stack.start();
  return client as ClientOf<S>;
}

function buildClient(service: Service, stack: Stack): object {
  const base = {
    [Symbol.asyncDispose](this: Partial<ClientObject> | undefined): Promise<void> {
      // A function that was taken off the client still closes it.
      return closeClient(this?.[HANDLE] ? this : client);
    },
  };
  const [client, views] = [Object.create(base) as object, Object.create(base) as object];
  Object.assign(base, { [HANDLE]: handleFor(stack, views) });
  for (const method of service.schema.methods) {
    const key = method.key ?? method.name;
    let plan: MethodPlan | undefined;
    const bind =
      (context: CallContext | undefined) =>
      (...args: unknown[]): Promise<unknown> =>
        stack.call((plan ??= new MethodPlan(service, method, stack.settings)), args, context);
    const open = { enumerable: true, configurable: true };
    Object.defineProperty(client, key, { ...open, writable: true, value: bind(undefined) });
    // A getter, so that a view costs the same whatever the number of methods.
    Object.defineProperty(views, key, {
      ...open,
      get(this: ClientObject) {
        return bind(this[CONTEXT]);
      },
    });
  }
  return client;
}

/** `views` is the prototype of the client's views and sessions. */
function handleFor(stack: Stack, views: object): Handle {
  const viewOf = (context: CallContext): object => {
    const view = Object.create(views) as ClientObject;
    view[CONTEXT] = context;
    return view;
  };
  return {
    withOptions({ [CONTEXT]: context }, options) {
      const merged = mergeCallOptions(context, options);
      return viewOf(context?.session ? { ...merged, session: context.session } : merged);
    },
    async openSession({ [CONTEXT]: context }) {
      return viewOf({ ...context, session: await stack.sessions.open(context) });
    },
    instancesOf({ [CONTEXT]: context }) {
      const only = context?.session?.endpoint.address;
      return stack.instances().filter(({ address }) => only === undefined || address === only);
    },
    closeClient({ [CONTEXT]: context }, options) {
      const { timeoutMs } = checkOptions('closeClient', closeRules, options);
      return (context?.session ?? stack).close(timeoutMs);
    },
  };
}

function handleOf(caller: string, client: unknown): Handle {
  const handle = (client as Partial<ClientObject> | null | undefined)?.[HANDLE];
  if (handle !== undefined) return handle;
  const hint = client instanceof Promise ? ' It is a promise: await it first.' : '';
  throw new TypeError(`${caller}: the first argument must come from getBalancedClient.${hint}`);
}

/** A cheap view of `client` whose calls have these options. A view of a view adds to its options. */
export function withOptions<Client extends object>(client: Client, options: CallOptions): Client {
  return handleOf('withOptions', client).withOptions(client as ClientObject, options) as Client;
}

/**
 * A client whose calls all use one connection to one instance, until `closeClient(session)`. They
 * are never moved, so once that connection is lost they fail. The options of a view choose the
 * instance, and carry over.
 */
export async function openSession<Client extends object>(client: Client): Promise<Client> {
  return (await handleOf('openSession', client).openSession(client as ClientObject)) as Client;
}

/**
 * Ends a client with all its views and sessions, or one session. Afterwards nothing of it keeps
 * the process alive.
 */
export async function closeClient(client: object, options: CloseOptions = {}): Promise<void> {
  await handleOf('closeClient', client).closeClient(client as ClientObject, options);
}

/** The instances that `client` may call now, by address. Those that it has ejected say why. */
export function instancesOf(client: object): InstanceStatus[] {
  return handleOf('instancesOf', client).instancesOf(client as ClientObject);
}
