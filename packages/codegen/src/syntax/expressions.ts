/** The parts that definitions are made of: types, values and annotations. */
import type { BaseType } from '#interface';
import { MAX_NESTING, type IntegerNode, type TypeNode, type ValueNode } from './ast.js';
import type { TokenCursor } from './token-cursor.js';

export const BASE_TYPES = new Map<string, BaseType>([
  ['byte', 'i8'],
  ...(['bool', 'i8', 'i16', 'i32', 'i64', 'double', 'string', 'binary', 'uuid'] as const).map(
    (type) => [type, type] as const,
  ),
]);

/** Longer than any i64 in any base. Converting digits is not linear, so they are counted first. */
const MAX_DIGITS = 100;

export function parseType(tokens: TokenCursor, depth = 0): TypeNode {
  checkDepth(tokens, depth);
  const at = tokens.take('word', 'a type');
  const kind = at.text;
  const base = BASE_TYPES.get(kind);
  let type: TypeNode;
  if (base) type = { kind: 'base', at, base };
  else if (kind === 'list' || kind === 'set' || kind === 'map') {
    skipCppType(tokens);
    tokens.expect('<');
    const first = parseType(tokens, depth + 1);
    if (kind === 'map') {
      tokens.expect(',');
      type = { kind, at, key: first, value: parseType(tokens, depth + 1) };
    } else type = { kind, at, element: first };
    tokens.expect('>');
    skipCppType(tokens);
  } else return { kind: 'named', at };
  parseAnnotations(tokens);
  return type;
}

function skipCppType(tokens: TokenCursor): void {
  if (tokens.accept('cpp_type')) tokens.take('string', 'a C++ type in quotes');
}

export function parseInteger(tokens: TokenCursor): IntegerNode {
  const at = tokens.current;
  if (tokens.accept('true')) return { at, value: 1n };
  if (tokens.accept('false')) return { at, value: 0n };
  const { text } = tokens.take('integer', 'an integer');
  if (text.length > MAX_DIGITS) tokens.fail(at, 'This integer is too big.');
  const size = BigInt(text.replace(/^[+-]/, ''));
  return { at, value: text.startsWith('-') ? -size : size };
}

export function parseValue(tokens: TokenCursor, depth = 0): ValueNode {
  checkDepth(tokens, depth);
  const at = tokens.current;
  const inner = (): ValueNode => parseValue(tokens, depth + 1);
  if (at.kind === 'integer' || tokens.is('true') || tokens.is('false')) {
    return { kind: 'integer', at, value: parseInteger(tokens).value };
  }
  if (at.kind === 'word') return { kind: 'named', at: tokens.next() };
  if (at.kind === 'double' || at.kind === 'string') return { kind: at.kind, at: tokens.next() };
  if (tokens.accept('[')) return { kind: 'list', at, items: separated(tokens, ']', inner) };
  if (!tokens.accept('{')) tokens.expected('a value');
  const entries = separated(tokens, '}', () => {
    const key = inner();
    if (!tokens.accept(':')) tokens.expected('":"', ' A list or a set is written in [ ].');
    return [key, inner()] as const;
  });
  return { kind: 'map', at, entries };
}

/** `(key = "value", flag)`, if it is there. A flag has the value "1", as in Apache's compiler. */
export function parseAnnotations(tokens: TokenCursor): Record<string, string> | undefined {
  if (!tokens.accept('(')) return undefined;
  const entries = separated(tokens, ')', () => {
    const key = tokens.take('word', 'the name of an annotation, or ")"').text;
    return [key, tokens.accept('=') ? tokens.take('string', 'a string').text : '1'] as const;
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function separated<T>(tokens: TokenCursor, close: string, parseItem: () => T): T[] {
  const items: T[] = [];
  while (!tokens.accept(close)) {
    items.push(parseItem());
    tokens.skipSeparator();
  }
  return items;
}

export function checkDepth(tokens: TokenCursor, depth: number): void {
  if (depth > MAX_NESTING) {
    tokens.fail(tokens.current, `This is nested more than ${MAX_NESTING} levels deep.`);
  }
}
