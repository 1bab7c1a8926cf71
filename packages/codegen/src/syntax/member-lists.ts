/** Lists of members, and where parsing goes on after a broken one. */
import type { Name } from './ast.js';
import type { TokenCursor } from './token-cursor.js';

export const STATEMENTS = new Set(
  'include cpp_include namespace const typedef enum struct union exception service'.split(' '),
);

export function atStatement(tokens: TokenCursor): boolean {
  const { kind, text, startsLine } = tokens.current;
  if (kind !== 'word' || !startsLine || !STATEMENTS.has(text)) return false;
  const following = tokens.peek();
  return !following.startsLine && (following.kind !== 'symbol' || following.text === '*');
}

/** A bracketed list. A broken member of a `{ }` list costs only the rest of its line. */
export function members<T>(tokens: TokenCursor, open: '{' | '(', parseMember: () => T): T[] {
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
