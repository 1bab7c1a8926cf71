/** Strings. A call into Node costs as much as dozens of characters, so short ASCII stays here. */
import type { Reader } from '../io/reader.js';
import type { Writer } from '../io/writer.js';

/** Below 128, so that the compact protocol's length is one byte. */
const SHORT_TO_WRITE = 64;
const SHORT_TO_READ = 40;

/**
 * Copies short ASCII to `gap` bytes past the position, which is left for its length, and moves
 * nothing. False for any other text.
 */
export function placeShortAscii(w: Writer, text: string, gap: number): boolean {
  const length = text.length;
  if (length > SHORT_TO_WRITE) return false;
  w.reserve(gap + length);
  const buf = w.buf;
  const pos = w.pos + gap;
  let seen = 0;
  for (let i = 0; i < length; i++) {
    const code = text.charCodeAt(i);
    seen |= code;
    buf[pos + i] = code;
  }
  return seen < 0x80;
}

/** Any text, after its length in bytes as `writeLength` spells it. */
export function writeUtf8(
  w: Writer,
  text: string,
  writeLength: (w: Writer, length: number) => void,
): void {
  const length = Buffer.byteLength(text);
  writeLength(w, length);
  w.reserve(length);
  // As many bytes as characters means ASCII, which Node copies faster as Latin-1.
  w.pos += w.buf.write(text, w.pos, length, length === text.length ? 'latin1' : 'utf8');
}

type AsciiReader = (buf: Buffer, pos: number) => string | undefined;

/**
 * One `fromCharCode` with an argument for each byte gives a flat string. Joining pieces would give
 * a rope, which whoever uses the string pays to flatten.
 */
function compileAsciiReader(length: number): AsciiReader {
  const codes = Array.from({ length }, (_, i) => `c${i}`);
  const source = `${codes.map((code, i) => `const ${code} = buf[pos + ${i}];`).join('')}
    if ((${[0, ...codes].join('|')}) < 0x80) return String.fromCharCode(${codes.join()});`;
  // eslint-disable-next-line @typescript-eslint/no-implied-eval -- built from numbers alone
  return new Function('buf', 'pos', source) as AsciiReader;
}

const asciiReaders = Array.from({ length: SHORT_TO_READ + 1 }, (_, i) => compileAsciiReader(i));

export function readText(r: Reader, length: number): string {
  const { buf, pos } = r;
  r.pos = pos + r.checkLength(length);
  const ascii = length <= SHORT_TO_READ ? asciiReaders[length]!(buf, pos) : undefined;
  return ascii ?? buf.toString('utf8', pos, pos + length);
}
