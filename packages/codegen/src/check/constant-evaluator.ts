import { isUtf8 } from 'node:buffer';
import type { BaseType, ConstantValue, TypeRef } from '#interface';
import { didYouMean } from '#support';
import type { Problems } from '../syntax/problems.js';
import {
  MAX_NESTING,
  type ConstNode,
  type EnumNode,
  type Name,
  type StructNode,
  type ValueNode,
} from '../syntax/ast.js';
import { fitInteger } from '../syntax/expressions.js';
import { constantText } from '../syntax/string-literal.js';
import { splitName, type Defined, type Scope } from './scope.js';
import { typeText, type TypeResolver } from './type-resolver.js';

const INTEGER_BITS: Partial<Record<BaseType, number>> = { i8: 8, i16: 16, i32: 32, i64: 64 };
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
/**
 * The size, in characters of IDL, that constants may grow to as names are replaced by their values.
 * Each line can double it, so a short file could otherwise fill the memory.
 */
const MAX_EXPANSION = 8_000_000;

type Result = ConstantValue | undefined;

/** Reads written values by their type. Undefined means that an error has been reported. */
export class ConstantEvaluator {
  readonly #types: TypeResolver;
  readonly #problems: Problems;
  readonly #active = new Set<ValueNode>();
  /** The names being replaced. A mismatch is blamed on the first: its value is fine by itself. */
  readonly #uses: Name[] = [];
  readonly #members = new WeakMap<EnumNode, Map<string | number, number>>();
  /** Each integer as its own type reads it, so that a byte's `0xFF` stays -1 in a wider type. */
  readonly #integers = new WeakMap<ValueNode, bigint>();
  readonly #settled = new WeakSet<ConstNode>();
  #size = 0;

  constructor(types: TypeResolver, problems: Problems) {
    this.#types = types;
    this.#problems = problems;
  }

  evaluate(node: ValueNode, type: TypeRef, scope: Scope): Result {
    if (this.#active.has(node)) return this.#fail(node.at, 'This value is defined by itself.');
    if (this.#active.size > 2 * MAX_NESTING) {
      return this.#fail(node.at, 'This value is nested too deeply.');
    }
    this.#grow(node.at, node.at.text.length + 2);
    this.#active.add(node);
    const value =
      node.kind === 'named' ? this.#named(node.at, type, scope) : this.#literal(node, type, scope);
    this.#active.delete(node);
    return value;
  }

  #grow(at: Name, size: number): void {
    if ((this.#size += size) <= MAX_EXPANSION) return;
    this.#fail(at, `With this one, constants expand past ${MAX_EXPANSION} characters.`);
    this.#problems.throwErrors();
  }

  #fail(at: Name, message: string): undefined {
    return this.#problems.error(this.#uses[0] ?? at, message);
  }

  #mismatch({ kind, at }: ValueNode, type: TypeRef): undefined {
    const found = ['string', 'list', 'map'].includes(kind) ? `a ${kind}` : at.text;
    return this.#fail(at, `Expected a value of type ${typeText(type)}, but found ${found}.`);
  }

  #through(use: Name, node: ValueNode, type: TypeRef, scope: Scope): Result {
    this.#uses.push(use);
    const value = this.evaluate(node, type, scope);
    this.#uses.pop();
    return value;
  }

  #named(at: Name, type: TypeRef, scope: Scope): Result {
    const constant = scope.find('constants', at);
    if (constant?.node.kind === 'const') {
      this.#settle(at, constant.node, constant.scope, type);
      return this.#through(at, constant.node.value, type, constant.scope);
    }
    const [prefix, member] = splitName(at.text);
    const target = this.#types.definitionOf(type)?.node;
    let owner = this.#enumNamed({ ...at, text: prefix }, scope) ?? impliedEnum(prefix, target);
    if (!owner) {
      const candidates = scope.enumsWith(at);
      owner = candidates.find((node) => node === target) ?? candidates[0];
      if (owner !== target && candidates.length > 1) {
        const names = candidates
          .slice(0, 2)
          .map(({ name }) => name.text)
          .join(' and ');
        return this.#fail(at, `The enums ${names} both have "${member}". Name the enum too.`);
      }
    }
    if (!owner) return scope.reportUnknown('constant', 'constants', at, ['true', 'false']);
    if (target && target !== owner) {
      // Apache's compiler looks only at the member's name, and its own tests rely on that.
      if (target.kind !== 'enum' || !this.#membersOf(target).has(member)) {
        return this.#mismatch({ kind: 'named', at }, type);
      }
      this.#problems.warn(
        at,
        `This names another enum. It is read as ${typeText(type)}.${member}.`,
      );
      owner = target;
    }
    const value = this.#membersOf(owner).get(member);
    if (value !== undefined) {
      return this.#literal({ kind: 'integer', at, value: BigInt(value) }, type, scope);
    }
    const names = owner.members.map(({ name }) => name.text);
    const hint = didYouMean(member, names);
    return this.#fail(at, `The enum ${owner.name.text} has no member "${member}".${hint}`);
  }

  /** Reads a constant by its own type, before it is first used as another. */
  #settle(use: Name, node: ConstNode, scope: Scope, usedAs: TypeRef): void {
    if (this.#settled.has(node)) return;
    this.#settled.add(node);
    const type = this.#types.resolve(node.type, scope);
    if (type && typeText(type) !== typeText(usedAs)) this.#through(use, node.value, type, scope);
  }

  #integer(node: ValueNode & { kind: 'integer' }, bits: number): bigint | undefined {
    const known = this.#integers.get(node);
    const value = fitInteger(known === undefined ? node : { value: known }, bits);
    if (value !== undefined) this.#integers.set(node, value);
    return value;
  }

  #enumNamed(at: Name, scope: Scope): EnumNode | undefined {
    const type = scope.find('types', at) && this.#types.resolve({ kind: 'named', at }, scope);
    const node = type && this.#types.definitionOf(type)?.node;
    return node?.kind === 'enum' ? node : undefined;
  }

  /** The values of an enum, by name and by themselves. */
  #membersOf(node: EnumNode): Map<string | number, number> {
    let members = this.#members.get(node);
    if (!members) {
      this.#members.set(node, (members = new Map<string | number, number>()));
      for (const { name, value } of node.members) members.set(name.text, value).set(value, value);
    }
    return members;
  }

  #literal(node: ValueNode, type: TypeRef, scope: Scope): Result {
    if (typeof type === 'string') return this.#scalar(node, type);
    const defined = this.#types.definitionOf(type);
    if (defined?.node.kind === 'enum') {
      if (node.kind !== 'integer') return this.#mismatch(node, type);
      const value = this.#scalar(node, 'i32') as number | undefined;
      // thriftgo and fbthrift allow any number, and their users write 0 for "not set".
      if (value !== undefined && !this.#membersOf(defined.node).has(value)) {
        const problem = `The enum ${typeText(type)} has no member with value ${value}.`;
        this.#problems.warn(this.#uses[0] ?? node.at, problem);
      }
      return value;
    }
    if (node.kind === 'map' && node.struct) {
      const named = this.#types.resolve({ kind: 'named', at: node.struct }, scope);
      if (!named) return undefined;
      if (!defined || this.#types.definitionOf(named)?.node !== defined.node) {
        return this.#mismatch({ kind: 'named', at: node.struct }, type);
      }
    }
    if ('list' in type || 'set' in type) {
      // Apache's compiler takes {} for an empty list and [] for an empty map, and IDL relies on it.
      if (node.kind === 'map' && node.entries.length === 0) return [];
      if (node.kind !== 'list') return this.#mismatch(node, type);
      const element = 'list' in type ? type.list : type.set;
      return complete(node.items.map((item) => this.evaluate(item, element, scope)));
    }
    const entries = entriesOf(node);
    if (!entries) return this.#mismatch(node, type);
    if ('ref' in type) return this.#struct(node.at, entries, defined as Defined<StructNode>, scope);
    return complete(
      entries.map(([key, value]) =>
        complete([
          this.evaluate(key, type.map[0], scope),
          this.evaluate(value, type.map[1], scope),
        ]),
      ),
    );
  }

  #scalar(node: ValueNode, type: BaseType): Result {
    const { text } = node.at;
    const bits = INTEGER_BITS[type];
    if (node.kind === 'integer') {
      if (type === 'bool') return node.value !== 0n;
      if (type === 'double') return Number(this.#integers.get(node) ?? node.value);
      if (bits) {
        const value = this.#integer(node, bits);
        if (value !== undefined) return type === 'i64' ? String(value) : Number(value);
        const limit = 1n << BigInt(bits - 1);
        return this.#fail(node.at, `${text} does not fit an ${type} (${-limit} to ${limit - 1n}).`);
      }
    } else if (node.kind === 'double' && type === 'double') {
      const value = Number(text);
      if (Object.is(value, -0)) return '-0';
      return Number.isFinite(value) ? value : String(value);
    } else if (node.kind === 'string') {
      if (type === 'string' || type === 'binary') return this.#text(node.at, type);
      if (type === 'uuid') {
        const uuid = text.replace(/^\{(.*)\}$/, '$1').toLowerCase();
        if (UUID.test(uuid)) return uuid;
        return this.#fail(node.at, 'Expected a uuid like "00112233-4455-6677-8899-aabbccddeeff".');
      }
    }
    return this.#mismatch(node, type);
  }

  #text(at: Name, type: 'string' | 'binary'): Result {
    const constant = constantText(at.source.text.slice(at.start + 1, at.end - 1));
    if (!constant || (type === 'string' && !isUtf8(constant.bytes))) {
      return this.#fail(at, 'The \\x and \\u escapes of this string do not spell valid text.');
    }
    if (constant.kept) {
      this.#problems.warn(at, `${constant.kept} is no escape, so its backslash is kept.`);
    }
    return constant.bytes.toString(type === 'string' ? 'utf8' : 'base64');
  }

  #struct(at: Name, entries: Entries, struct: Defined<StructNode>, scope: Scope): Result {
    const { kind, name, fields } = struct.node;
    this.#grow(at, fields.length);
    if (kind === 'union' && entries.length > 1) {
      return this.#fail(at, `The union ${name.text} holds only one member at a time.`);
    }
    const unset = new Map(fields.map((field) => [field.name.text, field]));
    const values = entries.flatMap(([{ at: key, kind: keyKind }, value]): Result[] | undefined => {
      if (keyKind !== 'string' && keyKind !== 'named') {
        return this.#fail(key, 'Expected the name of a field.');
      }
      const field = unset.get(key.text);
      if (!field) {
        const repeated = fields.some((other) => other.name.text === key.text);
        if (repeated) return this.#fail(key, `The field "${key.text}" is given twice.`);
        const hint = didYouMean(key.text, unset.keys());
        return this.#fail(key, `${name.text} has no field "${key.text}".${hint}`);
      }
      unset.delete(key.text);
      const type = this.#types.resolve(field.type, struct.scope);
      return type ? [complete([field.id, this.evaluate(value, type, scope)])] : [];
    });
    // `constantValue` fills in the other defaults, so they too must be finite and count as size.
    for (const field of kind === 'union' ? [] : unset.values()) {
      const type = this.#types.resolve(field.type, struct.scope);
      if (!type || !field.default) continue;
      if (this.#through(at, field.default, type, struct.scope) === undefined) return undefined;
    }
    return complete(values);
  }
}

type Entries = readonly (readonly [ValueNode, ValueNode])[];

function entriesOf(node: ValueNode): Entries | undefined {
  if (node.kind === 'map') return node.entries;
  return node.kind === 'list' && node.items.length === 0 ? [] : undefined;
}

/** Where an enum is expected, its member needs neither the file's prefix nor the enum's name. */
function impliedEnum(prefix: string, target?: StructNode | EnumNode): EnumNode | undefined {
  if (target?.kind !== 'enum') return undefined;
  return ['', target.name.text].includes(splitName(prefix)[1]) ? target : undefined;
}

function complete(values: Result[]): Result {
  return values.includes(undefined) ? undefined : (values as ConstantValue[]);
}
