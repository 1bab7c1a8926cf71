/** The lines that `call --session` reads: a method and its arguments, which may use earlier results. */
import type { Json } from '#wire';

/** Inside a JSON string its quotes would be escaped, so this matches only a whole object. */
const REFERENCE = /\{\s*"\$result"\s*:\s*"([^"\\]*)"\s*\}/g;

function resultAt(path: string, results: readonly Json[]): Json {
  const [number, ...keys] = path.split('.');
  let value = results[Number(number) - 1];
  if (value === undefined) {
    throw new Error(`"$result" is "${path}", and must begin with the number of an earlier call.`);
  }
  for (const key of keys) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) {
      throw new Error(`"$result" is "${path}", and that result has no "${key}".`);
    }
    value = (value as Record<string, Json>)[key]!;
  }
  return value;
}

/** Gives `undefined` for a line that is empty or a comment. */
export function readCallLine(
  line: string,
  results: readonly Json[],
): { method: string; text: string } | undefined {
  const trimmed = line.trim();
  if (trimmed === '' || trimmed.startsWith('#')) return undefined;
  const [method] = /^[^\s{[]*/.exec(trimmed)!;
  const text = trimmed
    .slice(method.length)
    .replace(REFERENCE, (_, path: string) => JSON.stringify(resultAt(path, results)));
  return { method, text: text || '{}' };
}
