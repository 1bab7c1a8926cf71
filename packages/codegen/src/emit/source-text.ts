/** Pieces of JavaScript source. Text from IDL enters generated code only through these. */
import { inspect } from 'node:util';

const LINE_WIDTH = 100;

export function quote(text: string): string {
  const literal = inspect(text, { maxStringLength: Infinity, breakLength: Infinity });
  return literal.replace(/[\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16)}`);
}

export function propertyKey(name: string): string {
  // In an object literal, any other spelling of `__proto__` sets the prototype.
  if (name === '__proto__') return `['__proto__']`;
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : quote(name);
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

/** Lines in braces. */
export function block(lines: readonly string[]): string {
  return lines.length === 0 ? '{}' : `{\n${indent(lines.join('\n'))}\n}`;
}

/** Items between brackets: on one line if they fit in `room` columns, else one on each. */
export function bracketed(
  brackets: '[]' | '{}' | '()',
  items: readonly string[],
  room = LINE_WIDTH - 20,
): string {
  if (items.length === 0) return brackets;
  const [open, close] = brackets;
  const line = items.join(', ');
  if (line.length > room || line.includes('\n')) {
    return `${open}\n${indent(items.join(',\n'))},\n${close}`;
  }
  return open === '{' ? `{ ${line} }` : `${open}${line}${close}`;
}

/** JSON data as an expression. */
export function dataLiteral(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (Array.isArray(value)) return bracketed('[]', value.map(dataLiteral));
  if (typeof value !== 'object' || value === null) return String(value);
  return bracketed(
    '{}',
    Object.entries(value).map(([key, item]) => `${propertyKey(key)}: ${dataLiteral(item)}`),
  );
}

/** `code` under a doc comment made of the paragraphs that are there. */
export function documented(code: string, ...paragraphs: readonly (string | undefined)[]): string {
  const text = paragraphs.filter(Boolean).join('\n\n').replaceAll('*/', '*\\/');
  if (!text) return code;
  const lines = text.split(/[\n\r\u2028\u2029]/);
  if (lines.length === 1) return `/** ${text} */\n${code}`;
  return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join('\n')}\n */\n${code}`;
}
