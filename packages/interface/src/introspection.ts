import type { Context } from './context.js';
import { SCHEMA_FORMAT } from './schema.js';
import type { Service } from './service.js';

export type Health = 'SERVING' | 'NOT_SERVING';

export interface IntrospectionClient {
  listServices(): Promise<string[]>;
  /** The service's `ServiceSchema`, as JSON. */
  describe(service: string): Promise<string>;
  health(): Promise<Health>;
}

export interface IntrospectionHandlers {
  listServices(context: Context): string[];
  describe(service: string, context: Context): string;
  health(context: Context): Health;
}

/** What every server answers beside its own services. docs/protocol.md has it as IDL. */
export const Introspection: Service<IntrospectionClient, IntrospectionHandlers> = {
  name: 'thriftkeeper.Introspection',
  exceptions: {},
  schema: {
    format: SCHEMA_FORMAT,
    name: 'Introspection',
    types: {},
    methods: [
      { name: 'listServices', args: [], returns: { list: 'string' }, idempotent: true },
      {
        name: 'describe',
        args: [{ id: 1, name: 'service', type: 'string', presence: 'required' }],
        returns: 'string',
        idempotent: true,
      },
      { name: 'health', args: [], returns: 'string', idempotent: true },
    ],
  },
};
