import type { MethodSchema, TypeRef, TypeSchema } from './schema.js';

/** The types directly inside a container; none for any other type. */
export function elementTypes(type: TypeRef): readonly TypeRef[] {
  if (typeof type === 'string' || 'ref' in type) return [];
  if ('map' in type) return type.map;
  return ['list' in type ? type.list : type.set];
}

/** The types of a method's arguments, result and exceptions. */
export function methodTypes({ args, returns, throws = [] }: MethodSchema): TypeRef[] {
  return [...args.map(({ type }) => type), returns ?? [], ...throws.map(({ type }) => type)].flat();
}

/**
 * The named types that values of the types `roots` can hold, by key and nearest first. `lookUp` is
 * also given the key of the type that refers to `key`. The types in `found` are not visited again.
 */
export function reachableTypes(
  roots: readonly TypeRef[],
  lookUp: (key: string, holder: string | undefined) => TypeSchema,
  found: Record<string, TypeSchema> = {},
): Record<string, TypeSchema> {
  const queue: { type: TypeRef; holder?: string }[] = roots.map((type) => ({ type }));
  for (const { type, holder } of queue) {
    for (const element of elementTypes(type)) queue.push({ type: element, holder });
    if (typeof type === 'string' || !('ref' in type) || Object.hasOwn(found, type.ref)) continue;
    const named = lookUp(type.ref, holder);
    // A key from the network could be `__proto__`.
    Object.defineProperty(found, type.ref, { value: named, enumerable: true, writable: true });
    if (named.kind === 'enum') continue;
    for (const field of named.fields) queue.push({ type: field.type, holder: type.ref });
  }
  return found;
}
