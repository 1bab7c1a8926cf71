import { constantValue, type ConstantValue, type TypeRef } from '#interface';
import type { ModuleNames } from './module-names.js';
import { bracketed, dataLiteral, quote } from './source-text.js';
import { mustBeGiven } from './type-declarations.js';

const NO_TYPES = { types: {}, exceptions: {} };

/**
 * A constant as an expression that a person can read. What has no literal of its TypeScript type
 * (binary, an exception, an incomplete struct, a number that its enum lacks) is left to the module's runtime.
 */
export function constantLiteral(value: ConstantValue, type: TypeRef, names: ModuleNames): string {
  const atRunTime = (): string => `idl$.constant(${dataLiteral(value)}, ${dataLiteral(type)})`;
  if (type === 'binary') return atRunTime();
  if (typeof type === 'string') return scalarLiteral(constantValue(value, type, NO_TYPES));
  const items = value as readonly ConstantValue[];
  const array = (element: TypeRef): string =>
    bracketed(
      '[]',
      items.map((item) => constantLiteral(item, element, names)),
    );
  if ('list' in type) return array(type.list);
  if ('set' in type) return `new ${names.global('Set')}(${array(type.set)})`;
  if ('map' in type) {
    const entries = (items as readonly ConstantValue[][]).map((entry) =>
      bracketed(
        '[]',
        entry.map((item, side) => constantLiteral(item, type.map[side]!, names)),
      ),
    );
    return `new ${names.global('Map')}(${bracketed('[]', entries)})`;
  }

  const schema = names.catalog.schemaOf(type.ref);
  if (schema.kind === 'enum') {
    return schema.members.some((member) => member.value === value)
      ? dataLiteral(value)
      : atRunTime();
  }
  const given = new Map(items as readonly [number, ConstantValue][]);
  const isUnion = schema.kind === 'union';
  const isIncomplete = isUnion
    ? given.size === 0
    : schema.fields.some((field) => mustBeGiven(field) && !given.has(field.id));
  if (schema.kind === 'exception' || isIncomplete) return atRunTime();
  const fields = schema.fields.flatMap(({ id, name, key = name, type, default: fallback }) => {
    const item = given.get(id) ?? (isUnion ? undefined : fallback);
    return item === undefined ? [] : [`${key}: ${constantLiteral(item, type, names)}`];
  });
  return bracketed('{}', fields);
}

function scalarLiteral(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'bigint') return `${value}n`;
  // An IDL may define its own `Infinity`.
  return Object.is(value, -0) ? '-0' : String(value).replace('Infinity', '1e999');
}
