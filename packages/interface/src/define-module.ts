/**
 * All that generated modules call. Generated files outlive the release that wrote them, so nothing
 * here may change its meaning.
 */
import { constantValue } from './constant-value.js';
import {
  SCHEMA_FORMAT,
  type ConstantValue,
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
  /** Of this file alone, as are `exceptions`. */
  readonly schema: ModuleSchema;
  readonly exceptions: Service['exceptions'];
  readonly includes: readonly DefinedModule[];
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
  const exceptions: Record<string, ExceptionClass> = {};
  const scope: Reached = { types: {}, exceptions: {} };
  const constant = (value: ConstantValue, type: TypeRef): unknown =>
    constantValue(value, type, reach(module, [type], scope));
  const module: DefinedModule = {
    schema: own,
    exceptions,
    includes,
    exception: (key) => homeOf(module, 'types', key).exceptions[key] as never,
    service: (key) => service(module, key) as never,
    constant: constant as DefinedModule['constant'],
  };
  for (const [key, type] of Object.entries(own.types)) {
    if (type.kind === 'exception') exceptions[key] = exceptionClass(type, constant);
  }
  return module;
}

function service(module: DefinedModule, key: string): Service {
  const { extends: base, ...declared } = homeOf(module, 'services', key).schema.services[key]!;
  const methods = [...(base ? service(module, base).schema.methods : []), ...declared.methods];
  const roots = methods.flatMap(({ args, returns, throws = [] }) => [
    ...[...args, ...throws].map((field) => field.type),
    ...(returns ? [returns] : []),
  ]);
  const { types, exceptions } = reach(module, roots, { types: {}, exceptions: {} });
  const schema = { format: module.schema.format, ...declared, methods, types };
  return { name: declared.name, schema, exceptions };
}

/** Searched nearest first, since a merged table in each module is quadratic in a deep tree. */
function homeOf(from: DefinedModule, table: 'types' | 'services', key: string): DefinedModule {
  const modules = new Set([from]);
  for (const module of modules) {
    if (Object.hasOwn(module.schema[table], key)) return module;
    for (const included of module.includes) modules.add(included);
  }
  throw new Error(`No generated module declares ${key}. Run "thriftkeeper gen" on all IDL again.`);
}

interface Reached {
  readonly types: Record<string, TypeSchema>;
  readonly exceptions: Record<string, ExceptionClass>;
}

/** Adds to `reached` all that a value of the types `roots` can hold. */
function reach(module: DefinedModule, roots: readonly TypeRef[], reached: Reached): Reached {
  const queue = roots.map((type) => ({ type, from: module }));
  for (const { type, from } of queue) {
    if (typeof type === 'string') continue;
    if ('list' in type) queue.push({ type: type.list, from });
    else if ('set' in type) queue.push({ type: type.set, from });
    else if ('map' in type) queue.push({ type: type.map[0], from }, { type: type.map[1], from });
    else if (!(type.ref in reached.types)) {
      const home = homeOf(from, 'types', type.ref);
      const schema = (reached.types[type.ref] = home.schema.types[type.ref]!);
      if (schema.kind === 'enum') continue;
      if (schema.kind === 'exception') reached.exceptions[type.ref] = home.exceptions[type.ref]!;
      for (const field of schema.fields) queue.push({ type: field.type, from: home });
    }
  }
  return reached;
}

function exceptionClass(
  { name, fields }: StructSchema,
  constant: (value: ConstantValue, type: TypeRef) => unknown,
): ExceptionClass {
  class Exception extends Error {
    constructor(given: Record<string, unknown> = {}) {
      if (typeof given !== 'object') {
        const keys = fields.map((field) => field.key ?? field.name).join(', ');
        throw new TypeError(`${name} is built from an object: new ${name}({ ${keys} }).`);
      }
      const values: Record<string, unknown> = {};
      for (const { name, key = name, type, default: fallback } of fields) {
        const value = given[key] ?? (fallback === undefined ? undefined : constant(fallback, type));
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
