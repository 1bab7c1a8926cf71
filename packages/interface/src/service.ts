import type { ServiceSchema } from './schema.js';

/** The class of an IDL exception. The codecs build one from its decoded fields. */
export type ExceptionClass = new (fields: never) => Error;

/**
 * A Thrift service, as exported by a generated module or `loadIdl()`. Pass it to `implement` and
 * to `getBalancedClient`.
 */
export interface Service<Client extends object = object, Handlers extends object = object> {
  /** The name in the IDL. */
  readonly name: string;
  readonly schema: ServiceSchema;
  /** The classes of the schema's exceptions, under the same keys as in `schema.types`. */
  readonly exceptions: Readonly<Record<string, ExceptionClass>>;
  /** Carries the types of both ends. It has no value at run time. */
  readonly $types?: { readonly client: Client; readonly handlers: Handlers };
}

/** The type of the client that `getBalancedClient(service)` gives. */
export type ClientOf<S extends Service> = NonNullable<S['$types']>['client'] & AsyncDisposable;

/** The type of the handlers that `implement(service, handlers)` takes. */
export type HandlersOf<S extends Service> = NonNullable<S['$types']>['handlers'];

/** Whether `value` has the shape of a service, for a clear error when something else is passed. */
export function isService(value: unknown): value is Service {
  const service = value as Partial<Service> | null | undefined;
  return typeof service?.name === 'string' && Array.isArray(service.schema?.methods);
}

/**
 * Only a service from `apacheService` has this. It holds the function through which `implement`
 * passes the handlers.
 */
export const ADAPT_HANDLERS = Symbol.for('thriftkeeper.adaptHandlers');
