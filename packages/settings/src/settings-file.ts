import { existsSync, readFileSync, statSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { isSafeNumber, parse } from 'lossless-json';
import { errorText } from '#support';
import { conditionalKeys, parseProperties } from './properties.js';
import type { Source } from './read-layer.js';

/** Looked for in the working folder, in this order. */
const DEFAULT_FILES = ['thriftkeeper.json', 'thriftkeeper.properties', 'application.properties'];
const MAX_FILE_BYTES = 1024 * 1024;

/** The text of a file of settings, or an error that names the file. */
export function readSettingsText(path: string): string {
  try {
    if (statSync(path).size > MAX_FILE_BYTES) throw new Error('it is larger than 1 MiB');
    const text = new TextDecoder().decode(readFileSync(path));
    // Its keys would all pass for other programs', and be ignored.
    if (text.includes('\0')) throw new Error('it is not UTF-8 text. Save it as UTF-8');
    return text;
  } catch (cause) {
    const missing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
    const why = missing ? 'there is no such file' : errorText(cause);
    throw new Error(`Cannot read ${resolve(path)}: ${why}.`, { cause });
  }
}

/** Nested objects become dotted keys, and a list becomes its items with commas between. */
function flatten(object: object, prefix = ''): [string, string][] {
  return Object.entries(object).flatMap(([key, value]: [string, unknown]) => {
    if (value === null) return [];
    const isList = Array.isArray(value) && value.every((item) => typeof item !== 'object');
    if (typeof value === 'object' && !isList) return flatten(value, `${prefix}${key}.`);
    return [[prefix + key, ([value].flat() as (string | number | boolean)[]).join(',')]];
  });
}

function parseJson(origin: string, text: string): Source['values'] {
  let value: unknown;
  try {
    // Unlike JSON.parse, it rounds no long number, and its errors quote no secret.
    value = parse(text.trim() === '' ? '{}' : text, null, {
      parseNumber: (digits) => (isSafeNumber(digits) ? Number(digits) : digits),
      onDuplicateKey: ({ newValue }) => newValue,
    });
  } catch (cause) {
    throw new TypeError(`${origin}: it is not JSON: ${errorText(cause)}.`, { cause });
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new TypeError(`${origin}: expected a JSON object.`);
  }
  return Object.fromEntries(flatten(value));
}

/** The file that was named, or the one in `THRIFTKEEPER_SETTINGS_FILE`, or a default one if any. */
export function readSettingsFile(given: string | undefined): Source | undefined {
  const path =
    given ?? (process.env.THRIFTKEEPER_SETTINGS_FILE?.trim() || DEFAULT_FILES.find(existsSync));
  if (path === undefined) return undefined;
  const origin = resolve(path);
  const kind = extname(path).slice(1).toLowerCase();
  if (kind === 'json') return { origin, kind, values: parseJson(origin, readSettingsText(path)) };
  if (kind === 'properties') {
    const text = readSettingsText(path);
    return { origin, kind, values: parseProperties(text), conditional: conditionalKeys(text) };
  }
  throw new TypeError(`${origin}: the name of a settings file ends in .json or .properties.`);
}
