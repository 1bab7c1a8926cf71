/** Reads the strings of Thrift's JSON protocol. */
import type { Reader } from '../io/reader.js';
import { invalid, truncated } from '../io/wire-error.js';
import { BACKSLASH, expect, QUOTE } from './json-syntax.js';
import { readText } from './text.js';

/** Up to here a loop finds a string's end faster than a call into Node does. */
const SHORT_BYTES = 48;

// eslint-disable-next-line no-control-regex -- Python's library leaves most of these unescaped
const CONTROL = /[\x00-\x1f]/g;
const escapeControl = (char: string): string => JSON.stringify(char).slice(1, -1);

/** The offset of the closing quote of the string whose contents begin at `r.pos`. */
function closingQuote({ buf, pos, end }: Reader): number {
  for (let from = pos; ;) {
    const quote = buf.indexOf(QUOTE, from);
    if (quote < 0 || quote >= end) throw truncated();
    let before = quote;
    while (buf[before - 1] === BACKSLASH) before--;
    if ((quote - before) % 2 === 0) return quote;
    from = quote + 1;
  }
}

/** A piece that cuts no escape in two. `replace` holds all of its matches at once. */
const PIECE = /(?:\\u.{4}|\\.|.){1,4096}/gs;
const parse = (text: string): string => JSON.parse(`"${text}"`) as string;

function unescape(text: string): string {
  try {
    if (text.search(CONTROL) < 0) return parse(text);
    return text.replace(PIECE, (piece) =>
      piece.includes('\\') ? parse(piece.replace(CONTROL, escapeControl)) : piece,
    );
  } catch {
    throw invalid('a string holds an escape that JSON lacks');
  }
}

export function readString(r: Reader): string {
  expect(r, QUOTE);
  const { buf, pos } = r;
  const shortEnd = Math.min(r.end, pos + SHORT_BYTES);
  let at = pos;
  while (at < shortEnd && buf[at] !== QUOTE && buf[at] !== BACKSLASH) at++;
  const plain = at < shortEnd && buf[at] === QUOTE;
  const text = readText(r, (plain ? at : closingQuote(r)) - pos);
  r.pos++;
  return plain || !text.includes('\\') ? text : unescape(text);
}

export function skipString(r: Reader): void {
  expect(r, QUOTE);
  r.pos = closingQuote(r) + 1;
}
