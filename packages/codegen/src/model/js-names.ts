/** Which IDL names JavaScript and TypeScript cannot carry, and what they become. */

const words = (list: string): string[] => list.split(/\s+/);

const NOT_A_VARIABLE = new Set(
  words(`arguments await break case catch class const continue debugger default delete do else enum
    eval export extends false finally for function if implements import in instanceof interface let
    new null package private protected public return static super switch this throw true try typeof
    var void while with yield`),
);

const NOT_AN_EXPORT = new Set([
  ...NOT_A_VARIABLE,
  // TypeScript's own types and type operators.
  ...words(`any as bigint boolean infer intrinsic keyof never number object readonly symbol
    undefined unique unknown`),
  // Generated code, CommonJS or `await import()` gives these a meaning.
  ...words('globalThis exports require __esModule __proto__ then'),
]);

/** Spelled out, so that output does not depend on the Node that generates it. */
const OF_EVERY_OBJECT = new Set(
  words(`constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString
    valueOf __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__`),
);

/** For each place of a name, whether it has to change there. */
export const reserved = {
  parameter: (name: string): boolean => NOT_A_VARIABLE.has(name),
  export: (name: string): boolean => NOT_AN_EXPORT.has(name),
  field: (name: string): boolean => OF_EVERY_OBJECT.has(name),
  exceptionField: (name: string): boolean =>
    OF_EVERY_OBJECT.has(name) || ['name', 'stack', 'cause'].includes(name),
  method: (name: string): boolean => OF_EVERY_OBJECT.has(name) || name === 'then',
};

export function distinctName(name: string, isTaken: (name: string) => boolean): string {
  while (isTaken(name)) name += '_';
  return name;
}

/**
 * Gives out the JavaScript names of one scope. `names` are all its IDL names: one that needs no
 * change is never taken by one that does.
 */
export function namer(
  names: Iterable<string>,
  isReserved: (name: string) => boolean,
): (name: string) => string {
  const declared = new Set(names);
  const given = new Set<string>();
  return (name) => {
    const result = distinctName(
      name,
      (next) => isReserved(next) || given.has(next) || (next !== name && declared.has(next)),
    );
    given.add(result);
    return result;
  };
}
