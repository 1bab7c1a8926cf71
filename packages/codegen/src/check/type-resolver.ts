import { elementTypes, type TypeRef } from '#interface';
import type { Problems } from '../syntax/problems.js';
import {
  MAX_NESTING,
  type EnumNode,
  type StructNode,
  type TypedefNode,
  type TypeNode,
} from '../syntax/ast.js';
import { BASE_TYPES, UNRESERVED_TYPES } from '../syntax/expressions.js';
import type { Defined, Scope } from './scope.js';

/** Typedefs can double a type on each line, so a short file could otherwise fill the memory. */
const MAX_TYPE_PARTS = 256;

/** Names from other languages that are too far from Thrift's for a spelling suggestion. */
const FOREIGN_TYPES = new Map(
  Object.entries({
    int: 'i32',
    integer: 'i32',
    int32: 'i32',
    long: 'i64',
    int64: 'i64',
    short: 'i16',
    float: 'double',
    boolean: 'bool',
    bytes: 'binary',
    str: 'string',
  }),
);

/**
 * Turns written types into `TypeRef`s. Undefined means that an error has been reported, or that the
 * type holds fbthrift's `float`, which no Apache protocol carries.
 */
export class TypeResolver {
  readonly #problems: Problems;
  readonly #named = new Map<string, Defined<StructNode | EnumNode>>();
  readonly #resolved = new Map<TypeNode, TypeRef | undefined>();
  readonly #expanding = new Set<TypedefNode>();

  constructor(problems: Problems) {
    this.#problems = problems;
  }

  /** The struct, union, exception or enum that a resolved type refers to, if it does. */
  definitionOf(type: TypeRef): Defined<StructNode | EnumNode> | undefined {
    return typeof type === 'object' && 'ref' in type ? this.#named.get(type.ref) : undefined;
  }

  resolve(node: TypeNode, scope: Scope): TypeRef | undefined {
    if (node.kind === 'base') return node.base;
    if (this.#resolved.has(node)) return this.#resolved.get(node);
    let type = this.#build(node, scope);
    if (type && partsOf(type) > MAX_TYPE_PARTS) {
      type = this.#problems.error(node.at, `This type has more than ${MAX_TYPE_PARTS} parts.`);
    }
    this.#resolved.set(node, type);
    return type;
  }

  #build(node: Exclude<TypeNode, { kind: 'base' }>, scope: Scope): TypeRef | undefined {
    if (node.kind === 'named') return this.#lookUp(node, scope);
    if (node.kind === 'map') {
      const key = this.resolve(node.key, scope);
      const value = this.resolve(node.value, scope);
      return key && value && { map: [key, value] };
    }
    const element = this.resolve(node.element, scope);
    return element && (node.kind === 'list' ? { list: element } : { set: element });
  }

  #lookUp({ at }: TypeNode, scope: Scope): TypeRef | undefined {
    const found = scope.find('types', at);
    if (!found) {
      if (UNRESERVED_TYPES.has(at.text)) return UNRESERVED_TYPES.get(at.text);
      if (at.text === 'float' && scope.file.document.isFbthrift) return undefined;
      if (at.text === 'void') return this.#problems.error(at, 'Only a method can be void.');
      const ours = FOREIGN_TYPES.get(at.text);
      if (!ours)
        return scope.reportUnknown('type', 'types', at, [...BASE_TYPES.keys(), 'i8', 'uuid']);
      return this.#problems.error(at, `Unknown type "${at.text}". Did you mean "${ours}"?`);
    }
    const { node, key } = found;
    if (node.kind === 'service' || node.kind === 'const') {
      return this.#problems.error(at, `"${at.text}" is a service, not a type.`);
    }
    if (node.kind !== 'typedef') {
      this.#named.set(key, { ...found, node });
      return { ref: key };
    }
    if (this.#expanding.has(node)) {
      return this.#problems.error(at, `The typedef "${at.text}" is defined by itself.`);
    }
    if (this.#expanding.size >= MAX_NESTING) {
      return this.#problems.error(at, `Typedefs are chained more than ${MAX_NESTING} deep.`);
    }
    this.#expanding.add(node);
    const type = this.resolve(node.type, found.scope);
    this.#expanding.delete(node);
    return type;
  }
}

function partsOf(type: TypeRef): number {
  return elementTypes(type).reduce((sum, element) => sum + partsOf(element), 1);
}

/** A type as IDL writes it, such as `map<string, User>`. */
export function typeText(type: TypeRef): string {
  if (typeof type === 'string') return type;
  if ('ref' in type) return type.ref.slice(type.ref.lastIndexOf('.') + 1);
  return `${Object.keys(type).join()}<${elementTypes(type).map(typeText).join(', ')}>`;
}
