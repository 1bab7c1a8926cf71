import type { ConstantValue, ServiceSchema, TypeRef } from './schema.js';
import type { Service } from './service.js';

/** What the `ref` of a type is looked up in. */
export interface TypeScope {
  readonly types: ServiceSchema['types'];
  readonly exceptions: Service['exceptions'];
}

type Pairs<Key> = readonly (readonly [Key, ConstantValue])[];

/** The JavaScript value of a constant or default, as if decoded. No two calls share an object. */
export function constantValue(value: ConstantValue, type: TypeRef, scope: TypeScope): unknown {
  if (type === 'i64') return BigInt(value as string);
  if (type === 'double') return Number(value);
  if (type === 'binary') return Buffer.from(value as string, 'base64');
  if (typeof type === 'string') return value;
  const each = (element: TypeRef): unknown[] =>
    (value as readonly ConstantValue[]).map((item) => constantValue(item, element, scope));
  if ('list' in type) return each(type.list);
  if ('set' in type) return new Set(each(type.set));
  if ('map' in type) {
    return new Map(
      (value as Pairs<ConstantValue>).map(([key, item]) => [
        constantValue(key, type.map[0], scope),
        constantValue(item, type.map[1], scope),
      ]),
    );
  }

  const schema = Object.hasOwn(scope.types, type.ref) ? scope.types[type.ref] : undefined;
  if (!schema) throw new TypeError(`The schema has no type "${type.ref}".`);
  if (schema.kind === 'enum') return value;
  const given = new Map(value as Pairs<number>);
  const fields = Object.fromEntries(
    schema.fields.flatMap((field) => {
      const item = given.get(field.id) ?? (schema.kind === 'union' ? undefined : field.default);
      if (item === undefined) return [];
      return [[field.key ?? field.name, constantValue(item, field.type, scope)]];
    }),
  );
  const Exception = Object.hasOwn(scope.exceptions, type.ref) && scope.exceptions[type.ref];
  return Exception ? new Exception(fields as never) : fields;
}
