/**
 * All that generated modules call. Generated files outlive the release that wrote them, so nothing
 * here may change its meaning.
 */
import { constantValue, type TypeScope } from './constant-value.js';
import {
  SCHEMA_FORMAT,
  type ConstantValue,
  type MethodSchema,
  type ServiceSchema,
  type StructSchema,
  type TypeRef,
  type TypeSchema,
} from './schema.js';
import type { ExceptionClass, Service } from './service.js';

/** An IDL union: an object with exactly one of the keys of `Members`. */
export type OneOf<Members> = {
  [Key in keyof Members]: Pick<Members, Key> & { [_ in Exclude<keyof Members, Key>]?: undefined };
}[keyof Members];

/** What one IDL file declares. Keys are qualified by the file, such as `user.UserService`. */
export interface ModuleSchema {
  readonly format: number;
  readonly types: Readonly<Record<string, TypeSchema>>;
  readonly services: Readonly<
    Record<string, Omit<ServiceSchema, 'format' | 'types'> & { readonly extends?: string }>
  >;
}

/** Makes the exports of a generated module. Each method also sees the files that it includes. */
export interface DefinedModule {
  readonly schema: ModuleSchema;
  readonly exceptions: Service['exceptions'];
  exception<Class extends ExceptionClass>(key: string): Class;
  service<S extends Service>(key: string): S;
  constant<Value>(value: ConstantValue, type: TypeRef): Value;
}

/** For generated code: brings the schema of one IDL file to life. */
export function defineModule(
  own: ModuleSchema,
  includes: readonly DefinedModule[] = [],
): DefinedModule {
  if (!(own.format <= SCHEMA_FORMAT)) {
    throw new Error(
      `This module was generated in schema format ${own.format}, and the installed thriftkeeper ` +
        `reads up to ${SCHEMA_FORMAT}. Upgrade thriftkeeper, or run "thriftkeeper gen" again.`,
    );
  }
  const schemas = [...includes.map((included) => included.schema), own];
  const types = merge(schemas.map((schema) => schema.types));
  const services = merge(schemas.map((schema) => schema.services));
  const exceptions = merge(includes.map((included) => included.exceptions));
  const scope = { types, exceptions };
  for (const [key, type] of Object.entries(own.types)) {
    if (type.kind === 'exception') exceptions[key] = exceptionClass(type, scope);
  }

  const service = (key: string): Service => {
    const { extends: base, ...declared } = find(services, key);
    const methods = [...(base ? service(base).schema.methods : []), ...declared.methods];
    const reached = reachableTypes(methods, types);
    return {
      name: declared.name,
      schema: { format: own.format, ...declared, methods, types: reached },
      exceptions: Object.fromEntries(Object.entries(exceptions).filter(([ref]) => ref in reached)),
    };
  };
  return {
    schema: { format: own.format, types, services },
    exceptions,
    exception: (key) => find(exceptions, key) as never,
    service: (key) => service(key) as never,
    constant: (value, type) => constantValue(value, type, scope) as never,
  };
}

function merge<T>(tables: readonly Readonly<Record<string, T>>[]): Record<string, T> {
  return Object.fromEntries(tables.flatMap((table) => Object.entries(table)));
}

function find<T>(table: Readonly<Record<string, T>>, key: string): T {
  const found = table[key];
  if (found) return found;
  throw new Error(`No generated module declares ${key}. Run "thriftkeeper gen" on all IDL again.`);
}

function reachableTypes(
  methods: readonly MethodSchema[],
  types: TypeScope['types'],
): TypeScope['types'] {
  const reached: Record<string, TypeSchema> = {};
  const queue = methods.flatMap(({ args, returns, throws = [] }) => [
    ...[...args, ...throws].map((field) => field.type),
    ...(returns ? [returns] : []),
  ]);
  for (const type of queue) {
    if (typeof type === 'string') continue;
    if ('list' in type) queue.push(type.list);
    else if ('set' in type) queue.push(type.set);
    else if ('map' in type) queue.push(...type.map);
    else if (!(type.ref in reached)) {
      const schema = (reached[type.ref] = find(types, type.ref));
      if (schema.kind !== 'enum') for (const field of schema.fields) queue.push(field.type);
    }
  }
  return reached;
}

function exceptionClass({ name, fields }: StructSchema, scope: TypeScope): ExceptionClass {
  class Exception extends Error {
    constructor(given: Record<string, unknown> = {}) {
      if (typeof given !== 'object') {
        const keys = fields.map((field) => field.key ?? field.name).join(', ');
        throw new TypeError(`${name} is built from an object: new ${name}({ ${keys} }).`);
      }
      const values: Record<string, unknown> = {};
      for (const { name, key = name, type, default: fallback } of fields) {
        const value =
          given[key] ?? (fallback === undefined ? undefined : constantValue(fallback, type, scope));
        if (value !== undefined) values[key] = value;
      }
      // The stack's first line is fixed here, so the message cannot wait for the other fields.
      super(values.message as string | undefined);
      if ('message' in values) Object.defineProperty(this, 'message', { enumerable: true });
      Object.assign(this, values);
    }
  }
  for (const target of [Exception, Exception.prototype]) {
    Object.defineProperty(target, 'name', { value: name, writable: true, configurable: true });
  }
  return Exception;
}
