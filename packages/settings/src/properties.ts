import { parseLines } from 'dot-properties';

export type Properties = Readonly<Record<string, string>>;

/** Reads text as Java's `Properties` does, where the last of two equal keys wins. */
export function parseProperties(text: string): Properties {
  const pairs = parseLines(text).filter((line) => Array.isArray(line));
  return Object.fromEntries(pairs) as Properties;
}

/** Spring's separator of documents within one file. */
const DOCUMENT_BREAK = /^[#!]---[ \t]*$/m;
const CONDITION = /^spring\.(config\.activate\.|profiles$)/;

/** Whether a document with these keys applies only under a profile. */
export const isConditional = (keys: readonly string[]): boolean =>
  keys.some((key) => CONDITION.test(key));

/** The keys that Spring would apply only under a profile, and that `Properties` reads regardless. */
export function conditionalKeys(text: string): Set<string> {
  const documents = text.split(DOCUMENT_BREAK).map((part) => Object.keys(parseProperties(part)));
  return new Set(documents.filter(isConditional).flat());
}

const PLACEHOLDER = /\$\{([^${}:]+)(?::([^${}]*))?\}/;
/** Ends a placeholder that refers to itself. */
const MAX_REPLACEMENTS = 32;

/** As in Spring, `zk.address` is also the variable `ZK_ADDRESS`. */
function variable(name: string): string | undefined {
  const upper = name.toUpperCase().replaceAll('.', '_');
  const names = [name, upper.replaceAll('-', ''), upper.replaceAll('-', '_')];
  const found = names.find((each) => Object.hasOwn(process.env, each));
  return found === undefined ? undefined : process.env[found];
}

/** Fills Spring's `${NAME}` and `${NAME:default}`, from the environment or from other keys. */
export function fillPlaceholders(
  value: string,
  valueOf: (key: string) => string | undefined,
): string {
  let text = value;
  for (let count = 0; PLACEHOLDER.test(text); count++) {
    if (count === MAX_REPLACEMENTS) throw new Error('its placeholders refer to one another');
    text = text.replace(PLACEHOLDER, (whole, name: string, fallback?: string) => {
      const found = variable(name) ?? valueOf(name) ?? fallback;
      if (found !== undefined) return found;
      throw new Error(`${whole} is neither a key nor an environment variable, and has no default`);
    });
  }
  return text;
}
