import { parseLines } from 'dot-properties';

export type Properties = Readonly<Record<string, string>>;

/** Reads text as Java's `Properties` does, where the last of two equal keys wins. */
export function parseProperties(text: string): Properties {
  const pairs = parseLines(text).filter((line) => Array.isArray(line));
  return Object.fromEntries(pairs) as Properties;
}

const PLACEHOLDER = /\$\{([^${}:]+)(?::([^${}]*))?\}/;
/** Ends a placeholder that refers to itself. */
const MAX_REPLACEMENTS = 32;

/** Fills Spring's `${NAME}` and `${NAME:default}`, from the environment or from other keys. */
export function fillPlaceholders(value: string, values: Properties): string {
  const own = (source: Partial<Properties>, key: string): string | undefined =>
    Object.hasOwn(source, key) ? source[key] : undefined;
  let text = value;
  for (let count = 0; PLACEHOLDER.test(text); count++) {
    if (count === MAX_REPLACEMENTS) throw new Error('its placeholders refer to one another');
    text = text.replace(PLACEHOLDER, (whole, name: string, fallback?: string) => {
      const found = own(process.env, name) ?? own(values, name) ?? fallback;
      if (found !== undefined) return found;
      throw new Error(`${whole} is neither a key nor an environment variable, and has no default`);
    });
  }
  return text;
}
