import type { FieldSchema, ServiceSchema, TypeRef } from '#interface';
import { keyOf } from '../codec/struct-value.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** Whether a map with these keys is a JSON object. Any other is an array of `[key, value]`. */
export function hasTextKeys(schema: ServiceSchema, key: TypeRef): boolean {
  return typeof key === 'string' || ('ref' in key && schema.types[key.ref]!.kind === 'enum');
}

/** A decoded value as plain JSON that loses nothing. docs/cli.md has the form of each type. */
export function toJson(schema: ServiceSchema, type: TypeRef, value: unknown): Json {
  if (type === 'i64') return (value as bigint).toString();
  if (type === 'binary') return Buffer.from(value as Uint8Array).toString('base64');
  if (type === 'double' && Object.is(value, -0)) return '-0';
  if (type === 'double' && !Number.isFinite(value)) return (value as number).toString();
  if (typeof type === 'string') return value as Json;
  if ('list' in type || 'set' in type) {
    const item = 'list' in type ? type.list : type.set;
    return Array.from(value as Iterable<unknown>, (each) => toJson(schema, item, each));
  }
  if ('map' in type) {
    const [keyType, valueType] = type.map;
    const pairs = Array.from(value as Map<unknown, unknown>, ([key, item]) => [
      toJson(schema, keyType, key),
      toJson(schema, valueType, item),
    ]);
    return hasTextKeys(schema, keyType) ? (Object.fromEntries(pairs) as Json) : pairs;
  }
  const named = schema.types[type.ref]!;
  if (named.kind !== 'enum') return fieldsToJson(schema, named.fields, value as object);
  return named.members.find((member) => member.value === value)?.name ?? (value as number);
}

function fieldsToJson(schema: ServiceSchema, fields: readonly FieldSchema[], value: object): Json {
  const own = new Map<string, unknown>(
    Object.getOwnPropertyNames(value).map((key) => [key, Reflect.get(value, key)]),
  );
  if (own.has('$unknown')) return { $unknown: own.get('$unknown') as number };
  const present = fields.filter((field) => own.get(keyOf(field)) != null);
  return Object.fromEntries(
    present.map((field) => [field.name, toJson(schema, field.type, own.get(keyOf(field)))]),
  );
}
