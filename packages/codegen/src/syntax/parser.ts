import { didYouMean } from '#support';
import type { Problems, Source } from './problems.js';
import type {
  DefinitionNode,
  Document,
  EnumMemberNode,
  FieldNode,
  MethodNode,
  Name,
} from './ast.js';
import {
  BASE_TYPES,
  checkDepth,
  parseAnnotations,
  parseInteger,
  parseType,
  parseValue,
} from './expressions.js';
import { TokenCursor } from './token-cursor.js';

const STATEMENTS = new Set(
  'include cpp_include namespace const typedef enum struct union exception service'.split(' '),
);
/** Words that would be read as something else where a definition is referred to. */
const KEYWORDS = new Set([
  ...STATEMENTS,
  ...BASE_TYPES.keys(),
  ...'list set map void oneway required optional extends throws true false'.split(' '),
]);
const MAX_FIELD_ID = 2 ** 15 - 1;

/** Reads Apache Thrift's grammar. It goes on after a syntax error, so as to report them all. */
export function parse(source: Source, problems: Problems): Document {
  const tokens = new TokenCursor(source, problems);
  const includes: Name[] = [];
  const definitions: DefinitionNode[] = [];
  const statement = (): void => {
    if (tokens.accept('include')) includes.push(tokens.take('string', 'a file name in quotes'));
    else if (tokens.accept('cpp_include')) tokens.take('string', 'a file name in quotes');
    else if (tokens.accept('namespace')) {
      if (!tokens.accept('*')) tokens.take('word', 'a language or "*"');
      if (atStatement(tokens)) tokens.expected('a namespace');
      tokens.take('word', 'a namespace');
      parseAnnotations(tokens);
    } else definitions.push({ ...parseDefinition(tokens), annotations: parseAnnotations(tokens) });
    tokens.skipSeparator();
  };
  while (!tokens.atEnd) tokens.attempt(statement, () => atStatement(tokens));
  return { includes, definitions, unread: tokens.unread };
}

function atStatement(tokens: TokenCursor): boolean {
  const { kind, text, startsLine } = tokens.current;
  if (kind !== 'word' || !startsLine || !STATEMENTS.has(text)) return false;
  const following = tokens.peek();
  return !following.startsLine && (following.kind !== 'symbol' || following.text === '*');
}

function parseDefinition(tokens: TokenCursor): DefinitionNode {
  const { doc, text: kind } = tokens.current;
  if (tokens.current.kind !== 'word' || !STATEMENTS.has(kind)) {
    tokens.expected('a definition, such as "struct" or "service"', didYouMean(kind, STATEMENTS));
  }
  tokens.next();
  if (kind === 'const' || kind === 'typedef') {
    const type = parseType(tokens);
    const name = definitionName(tokens, kind);
    if (kind === 'typedef') return { kind, name, doc, type };
    tokens.expect('=');
    return { kind, name, doc, type, value: parseValue(tokens) };
  }
  const name = definitionName(tokens, kind);
  if (kind === 'enum') return { kind, name, doc, members: parseEnumMembers(tokens) };
  if (kind === 'service') {
    const base = tokens.accept('extends') ? tokens.take('word', 'a service') : undefined;
    return { kind, name, doc, base, methods: members(tokens, '{', () => parseMethod(tokens)) };
  }
  tokens.accept('xsd_all');
  const fields = parseFields(tokens, '{');
  return { kind: kind as 'struct' | 'union' | 'exception', name, doc, fields };
}

function definitionName(tokens: TokenCursor, kind: string): Name {
  if (KEYWORDS.has(tokens.current.text)) {
    tokens.expected(`a name for the ${kind}`, ' A keyword cannot be its name.');
  }
  return simpleName(tokens, kind);
}

function simpleName(tokens: TokenCursor, kind: string): Name {
  const name = tokens.take('word', `a name for the ${kind}`);
  if (name.text.includes('.')) tokens.problems.error(name, 'A name cannot contain a dot.');
  return name;
}

/** A bracketed list. A broken member of a `{ }` list costs only the rest of its line. */
function members<T>(tokens: TokenCursor, open: '{' | '(', parseMember: () => T): T[] {
  const close = open === '{' ? '}' : ')';
  const parsed: T[] = [];
  const member = (): void => {
    parsed.push(parseMember());
    tokens.skipSeparator();
  };
  tokens.expect(open);
  while (!tokens.accept(close)) {
    if (tokens.atEnd || atStatement(tokens)) {
      tokens.reportMissing(`"${close}"`);
      break;
    }
    if (open === '(') member();
    else {
      const column = indentOf(tokens.current);
      tokens.attempt(member, () => tokens.is(close) || beginsMember(tokens, column));
    }
  }
  return parsed;
}

/** A line that is indented further than the broken member most likely continues it. */
function beginsMember(tokens: TokenCursor, indent: () => number): boolean {
  const token = tokens.current;
  if (!token.startsLine || token.kind === 'symbol' || tokens.is('throws')) return false;
  return indentOf(token)() <= indent();
}

function indentOf({ source, start }: Name): () => number {
  let indent: number | undefined;
  return () => (indent ??= start - source.text.lastIndexOf('\n', start));
}

function parseEnumMembers(tokens: TokenCursor): EnumMemberNode[] {
  let value = -1;
  return members(tokens, '{', () => {
    const { doc } = tokens.current;
    const name = simpleName(tokens, 'enum member');
    const given = tokens.accept('=') ? parseInteger(tokens) : undefined;
    value = given ? Number(given.value) : value + 1;
    if (value !== (value | 0)) {
      tokens.problems.error(given?.at ?? name, `The value of ${name.text} does not fit an i32.`);
    }
    return { name, doc, value, annotations: parseAnnotations(tokens) };
  });
}

function parseMethod(tokens: TokenCursor): MethodNode {
  const { doc } = tokens.current;
  const oneway = tokens.accept('oneway') || tokens.accept('async');
  const returns = tokens.accept('void') ? undefined : parseType(tokens);
  const name = simpleName(tokens, 'method');
  const args = parseFields(tokens, '(');
  const throws = tokens.accept('throws') ? parseFields(tokens, '(') : [];
  return { name, doc, oneway, returns, args, throws, annotations: parseAnnotations(tokens) };
}

function parseFields(tokens: TokenCursor, open: '{' | '(', depth = 0): FieldNode[] {
  checkDepth(tokens, depth);
  let implicitId = 0;
  const parseId = (): number => {
    if (tokens.current.kind !== 'integer') return --implicitId;
    const { at, value } = parseInteger(tokens);
    tokens.expect(':');
    if (value > MAX_FIELD_ID) tokens.problems.error(at, `A field id is at most ${MAX_FIELD_ID}.`);
    if (value > 0) return Number(value);
    if (Number(value) !== --implicitId) {
      tokens.problems.warn(
        at,
        `The id ${value} is not positive, so this field gets ${implicitId}, as in Apache's compiler.`,
      );
    }
    return implicitId;
  };

  return members(tokens, open, () => {
    const first = tokens.current;
    const id = parseId();
    if (id < -MAX_FIELD_ID - 1) tokens.problems.error(first, 'Too many fields have no id.');
    const presence = (['required', 'optional'] as const).find((word) => tokens.accept(word));
    const type = parseType(tokens);
    tokens.accept('&');
    const name = simpleName(tokens, 'field');
    const value = tokens.accept('=') ? parseValue(tokens) : undefined;
    tokens.accept('xsd_optional');
    tokens.accept('xsd_nillable');
    if (tokens.accept('xsd_attrs')) parseFields(tokens, '{', depth + 1);
    const annotations = parseAnnotations(tokens);
    return { name, doc: first.doc, id, presence, type, default: value, annotations };
  });
}
