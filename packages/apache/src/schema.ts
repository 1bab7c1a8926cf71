/** The schema of a service whose codecs come from generated code. */
import { RpcError, SCHEMA_FORMAT, type ServiceSchema } from '#interface';
import type { GeneratedMethod } from './generated-methods.js';

type Methods = ReadonlyMap<string, GeneratedMethod>;

const keyOf = ({ name, key }: GeneratedMethod): string | undefined =>
  key === name ? undefined : key;

/**
 * Enough to route calls. It would pass for a service whose methods take and return nothing, so it
 * refuses to be published.
 */
export function schemaWithoutTypes(name: string, methods: Methods): ServiceSchema {
  const schema: ServiceSchema = {
    format: SCHEMA_FORMAT,
    name,
    types: {},
    methods: [...methods.values()].map((method) => ({
      name: method.name,
      key: keyOf(method),
      args: [],
      oneway: method.recv === undefined,
    })),
  };
  return Object.defineProperty(schema, 'toJSON', {
    value(): never {
      throw new RpcError(
        'UNKNOWN_METHOD',
        `${name} runs code from Apache's compiler, which holds no schema to describe. ` +
          'On the server, give apacheService the option "idl".',
      );
    },
  });
}

/** The IDL's schema, once its methods are seen to be those of the generated code. */
export function schemaFromIdl(caller: string, idl: ServiceSchema, methods: Methods): ServiceSchema {
  const declared = new Map(idl.methods.map((method) => [method.name, method]));
  const differing = [...new Set([...declared.keys(), ...methods.keys()])].filter((name) => {
    const [ours, theirs] = [declared.get(name), methods.get(name)];
    if (!ours || !theirs) return true;
    return ours.args.length !== theirs.arity || (ours.oneway === true) === Boolean(theirs.recv);
  });
  if (differing.length > 0) {
    throw new TypeError(
      `${caller}: the option "idl" and the generated module differ in ${differing.join(', ')}. ` +
        "Run Apache's compiler on that IDL again.",
    );
  }
  const keyed = idl.methods.map((method) => ({ ...method, key: keyOf(methods.get(method.name)!) }));
  return { ...idl, methods: keyed };
}
