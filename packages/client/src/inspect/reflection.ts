import {
  Introspection,
  RpcError,
  type Health,
  type IntrospectionClient,
  type Service,
} from '#interface';
import { errorText } from '#support';
import { checkSchema } from '#wire';
import { closeClient, getBalancedClient } from '../client.js';
import type { ClientOptions } from '../options/client-options.js';

/** Opens a client for one piece of work. */
export async function withClient<S extends Service, T>(
  service: S,
  options: ClientOptions,
  work: (client: NonNullable<S['$types']>['client']) => Promise<T>,
): Promise<T> {
  const client = await getBalancedClient(service, options);
  return work(client).finally(() => closeClient(client, { timeoutMs: 0 }));
}

function introspect<T>(
  options: ClientOptions,
  ask: (server: IntrospectionClient) => Promise<T>,
): Promise<T> {
  const dialect = { transport: 'header', ...options, multiplexed: Introspection.name } as const;
  return withClient(Introspection, dialect, ask);
}

/** The service of this name, as one of the instances that `options` lead to describes it. */
export async function reflectService(name: string, options: ClientOptions): Promise<Service> {
  const text = await introspect({ ...options, name }, (server) => server.describe(name));
  try {
    const schema: unknown = JSON.parse(text);
    checkSchema(schema);
    return { name, schema, exceptions: {} };
  } catch (cause) {
    throw new RpcError('INVALID_DATA', `${name} describes itself wrongly: ${errorText(cause)}`, {
      cause,
    });
  }
}

/** The names of the services of the server at `address`. */
export function listServicesAt(address: string, options: ClientOptions): Promise<string[]> {
  return introspect({ ...options, addresses: [address] }, (server) => server.listServices());
}

/** What the server at `address` says of itself, or why it does not. */
export function checkHealth(
  address: string,
  options: ClientOptions,
): Promise<{ health: Health | 'UNREACHABLE'; problem?: string }> {
  return introspect({ ...options, addresses: [address] }, (server) => server.health()).then(
    (health) => ({ health }),
    (error: unknown) => ({ health: 'UNREACHABLE', problem: errorText(error) }),
  );
}
