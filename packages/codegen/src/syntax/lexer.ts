import type { Problems, Source } from './problems.js';
import type { Name } from './ast.js';
import { plainText } from './string-literal.js';

export interface Token extends Name {
  /** An `invalid` token has been reported already. */
  readonly kind: 'word' | 'integer' | 'double' | 'string' | 'symbol' | 'invalid' | 'end';
  /** The doc comment just before it. */
  readonly doc: string | undefined;
  readonly startsLine: boolean;
}

const BLANK = /\s+|(?:\/\/|#)[^\n]*/y;
const PATTERNS = [
  ['word', /[A-Za-z_][\w.]*(?:-[A-Za-z][\w.]*){0,8}/y],
  ['symbol', /[:;,{}()=<>[\]*&@]/y],
  ['double', /(?:[+-] *)?(?:\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)/y],
  ['integer', /(?:[+-] *)?(?:0x[\da-f]+|0b[01]+|0o[0-7]+|\d+)/iy],
] as const;
const FOREIGN = /[^\s\w:;,{}()=<>[\]*&@"'#/]+\w*|./suy;

/** Gives the next token of `source` on each call, and at last `end` for ever. */
export function tokenize(source: Source, problems: Problems): () => Token {
  const { text } = source;
  let position = 0;
  const fail = (start: number, end: number, message: string): void =>
    problems.error({ source, start, end }, message);
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = position;
    const match = pattern.exec(text)?.[0];
    position += match?.length ?? 0;
    return match;
  };

  function blockComment(): string {
    const start = position;
    const close = text.indexOf('*/', start + 2);
    if (close < 0) fail(start, start + 2, 'This comment is never closed. Add "*/".');
    position = close < 0 ? text.length : close + 2;
    return text.slice(start + 2, position - 2);
  }

  function stringLiteral(): [Token['kind'], string] {
    const start = position;
    const quote = text[start];
    let close = start + 1;
    while (close < text.length && text[close] !== quote) close += text[close] === '\\' ? 2 : 1;
    const written = text.slice(start + 1, close);
    const lineEnd = written.indexOf('\n');
    // A string may span lines. But a quote with text right after it opens the next string.
    if (close >= text.length || (lineEnd >= 0 && /[^\s,;:)\]}(#/]/.test(text.charAt(close + 1)))) {
      position = lineEnd < 0 ? text.length : start + 1 + lineEnd;
      fail(start, position, `This string is not closed on its line. Add ${quote}.`);
      return ['invalid', ''];
    }
    position = close + 1;
    if (written.includes('\ufffd')) {
      fail(start, position, 'This string is not valid UTF-8. Save the file as UTF-8.');
    }
    return ['string', plainText(written)];
  }

  function scan(): [Token['kind'], string] {
    const start = position;
    if (position >= text.length) return ['end', ''];
    if (text[position] === '"' || text[position] === "'") return stringLiteral();
    for (const [kind, pattern] of PATTERNS) {
      const match = take(pattern);
      // fbthrift lets a sign stand apart from its number.
      if (match) return [kind, match.replaceAll(' ', '')];
    }
    const found = take(FOREIGN) ?? '';
    fail(start, position, unexpected(found.codePointAt(0) ?? 0));
    return ['invalid', found];
  }

  return () => {
    let doc: string | undefined;
    let startsLine = position === 0;
    for (;;) {
      const isBlock = text.startsWith('/*', position);
      const skipped = isBlock ? blockComment() : take(BLANK);
      if (skipped === undefined) break;
      if (isBlock && skipped.startsWith('*')) doc = docText(skipped) || doc;
      startsLine ||= skipped.includes('\n');
    }
    const start = position;
    const [kind, value] = scan();
    return { kind, text: value, source, start, end: position, doc, startsLine };
  };
}

function unexpected(codePoint: number): string {
  const char = String.fromCodePoint(codePoint);
  if (/[\p{Cc}\p{Cf}]/u.test(char)) {
    const hex = codePoint.toString(16).toUpperCase().padStart(4, '0');
    return `Unexpected invisible character U+${hex}. Delete it.`;
  }
  const hint = /[‘’“”]/.test(char)
    ? 'Use straight quotes.'
    : 'A name holds only ASCII letters, digits and "_".';
  return `Unexpected character "${char}". ${hint}`;
}

/** The text of a doc comment without its stars and its common indentation. */
function docText(comment: string): string {
  if (/^\*+$/.test(comment)) return '';
  const [first = '', ...others] = comment.split('\n').map((line) => line.trimEnd());
  const starred = others.every((line) => /^\s*(\*|$)/.test(line));
  const lines = starred ? others.map((line) => line.replace(/^\s*(\*+$|\*)/, '')) : others;
  const indent = lines.reduce(
    (least, line) => (line ? Math.min(least, line.search(/\S/)) : least),
    Infinity,
  );
  const head = first.replace(/^\*+/, '');
  return [head, ...lines.map((line) => line.slice(indent))].join('\n').trim();
}
