import { z } from 'zod';
import { isService, type ClientOf, type Service } from '#interface';
import { checkOptions, MAX_TIMER_MS, strictOptions } from '#support';
import { warnOfUnusedSettings, withSettings } from '#settings';
import { MethodPlan } from './call/method-plan.js';
import { mergeCallOptions, type CallOptions, type ViewOptions } from './options/call-options.js';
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

/** Symbols, since every string key of a client belongs to the IDL. */
const SHARED = Symbol('client');
const OPTIONS = Symbol('options');

interface Shared {
  readonly stack: Stack;
  /** The prototype of this client's views. */
  readonly views: object;
}

interface ClientObject {
  readonly [SHARED]: Shared;
  [OPTIONS]?: ViewOptions;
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
  const views = {};
  const base = {
    [SHARED]: { stack, views },
    [Symbol.asyncDispose]: () => closeClient(client),
  };
  const client = Object.create(base) as object;
  Object.setPrototypeOf(views, base);
  for (const method of service.schema.methods) {
    const key = method.key ?? method.name;
    let plan: MethodPlan | undefined;
    const bind =
      (options: ViewOptions | undefined) =>
      (...args: unknown[]): Promise<unknown> =>
        stack.call((plan ??= new MethodPlan(service, method, stack.settings)), args, options);
    const open = { enumerable: true, configurable: true };
    Object.defineProperty(client, key, { ...open, writable: true, value: bind(undefined) });
    // A getter, so that a view costs the same whatever the number of methods.
    Object.defineProperty(views, key, {
      ...open,
      get(this: ClientObject) {
        return bind(this[OPTIONS]);
      },
    });
  }
  return client;
}

function sharedBy(caller: string, client: unknown): Shared {
  const shared = (client as Partial<ClientObject> | null | undefined)?.[SHARED];
  if (shared !== undefined) return shared;
  const hint = client instanceof Promise ? ' It is a promise: await it first.' : '';
  throw new TypeError(`${caller}: the first argument must come from getBalancedClient.${hint}`);
}

/** A cheap view of `client` whose calls have these options. A view of a view adds to its options. */
export function withOptions<Client extends object>(client: Client, options: CallOptions): Client {
  const view = Object.create(sharedBy('withOptions', client).views) as ClientObject;
  view[OPTIONS] = mergeCallOptions((client as ClientObject)[OPTIONS], options);
  return view as Client;
}

/** Ends a client and all its views. Afterwards nothing of it keeps the process alive. */
export async function closeClient(client: object, options: CloseOptions = {}): Promise<void> {
  const { timeoutMs } = checkOptions('closeClient', closeRules, options);
  await sharedBy('closeClient', client).stack.close(timeoutMs);
}

/** The instances that `client` may call now, by address. Those that it has ejected say why. */
export function instancesOf(client: object): InstanceStatus[] {
  return sharedBy('instancesOf', client).stack.instances();
}
