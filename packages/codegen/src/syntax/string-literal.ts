/** The escapes of string literals. Each function takes the text between the quotes. */

const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|([^]))/g;
/** A backslash at the end of a line joins it to the next. */
const SIMPLE = new Map(
  Object.entries({ n: '\n', r: '\r', t: '\t', '"': '"', "'": "'", '\\': '\\', '\n': '' }),
);

/**
 * The text of an annotation or a file name. Escapes that Apache's compiler lacks stay as written,
 * as in thriftgo, where annotations hold regular expressions.
 */
export function plainText(written: string): string {
  return written.replace(ESCAPE, (all: string) => SIMPLE.get(all.slice(1)) ?? all);
}

export interface ConstantText {
  readonly bytes: Buffer;
  /** The first escape that has no meaning, and so keeps its backslash. */
  readonly kept: string | undefined;
}

/** A constant, in which `\xHH` is a byte and `\uHHHH` a UTF-16 unit. Undefined for half a pair. */
export function constantText(written: string): ConstantText | undefined {
  const parts: (string | number)[] = [];
  let text = '';
  let kept: string | undefined;
  let end = 0;
  for (const { 0: all, 1: byte, 2: unit, index } of written.matchAll(ESCAPE)) {
    text += written.slice(end, index);
    end = index + all.length;
    if (byte) {
      parts.push(text, parseInt(byte, 16));
      text = '';
    } else if (unit) text += String.fromCharCode(parseInt(unit, 16));
    else text += SIMPLE.get(all.slice(1)) ?? ((kept ??= all), all);
  }
  parts.push(text + written.slice(end));
  if (parts.some((part) => typeof part === 'string' && /\p{Cs}/u.test(part))) return undefined;
  const pieces = parts.map((part) =>
    typeof part === 'string' ? Buffer.from(part) : Buffer.of(part),
  );
  return { bytes: Buffer.concat(pieces), kept };
}
