import { existsSync, readFileSync, statSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { isSafeNumber, parse } from 'lossless-json';
import { errorText } from '#support';
import { flatten } from './flatten.js';
import { conditionalKeys, parseProperties } from './properties.js';
import type { Source } from './read-layer.js';
import { parseYaml } from './yaml.js';

/** Looked for in the working folder, in this order. */
const DEFAULT_FILES = ['thriftkeeper.json', 'thriftkeeper.properties', 'application.properties'];
/** Only on request: a program that has one beside it must not change with an upgrade. */
const YAML_FILES = ['application.yml', 'application.yaml'];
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

function parseJson(text: string): Source['values'] {
  let value: unknown;
  try {
    // Unlike JSON.parse, it rounds no long number, and its errors quote no secret.
    value = parse(text.trim() === '' ? '{}' : text, null, {
      parseNumber: (digits) => (isSafeNumber(digits) ? Number(digits) : digits),
      onDuplicateKey: ({ newValue }) => newValue,
    });
  } catch (cause) {
    throw new Error(`it is not JSON: ${errorText(cause)}`, { cause });
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new Error('expected a JSON object');
  }
  return flatten([value])[0]!;
}

type Parse = (text: string) => Omit<Source, 'origin'>;

const yaml: Parse = (text) => ({ kind: 'yaml', ...parseYaml(text) });
const PARSERS: Readonly<Record<string, Parse>> = {
  '.json': (text) => ({ kind: 'json', values: parseJson(text) }),
  '.properties': (text) => ({
    kind: 'properties',
    values: parseProperties(text),
    conditional: conditionalKeys(text),
  }),
  '.yml': yaml,
  '.yaml': yaml,
};

export interface FileChoice {
  readonly settingsFile?: string | undefined;
  /** Also looks for Spring's YAML files. */
  readonly settings?: boolean | undefined;
}

// On the global object, so that every copy of this package in the process shares it.
const KEY = Symbol.for('thriftkeeper.settingsFile');
const holder = globalThis as { [KEY]?: FileChoice };

/** Makes the file of `bootstrap` that of `settings: true` in the rest of the process. */
export function shareFileChoice({ settingsFile, settings }: FileChoice): void {
  holder[KEY] = { settingsFile: settingsFile && resolve(settingsFile), settings };
}

export const sharedFileChoice = (): FileChoice => holder[KEY] ?? {};

/** The file that was named, or the one in `THRIFTKEEPER_SETTINGS_FILE`, or a default one if any. */
export function readSettingsFile({ settingsFile, settings }: FileChoice): Source | undefined {
  const defaults = settings ? [...DEFAULT_FILES, ...YAML_FILES] : DEFAULT_FILES;
  const path =
    settingsFile ?? (process.env.THRIFTKEEPER_SETTINGS_FILE?.trim() || defaults.find(existsSync));
  if (path === undefined) return undefined;
  const origin = resolve(path);
  const parser = PARSERS[extname(path).toLowerCase()];
  if (!parser) {
    throw new TypeError(
      `${origin}: the name of a settings file ends in .json or .properties, or for YAML in .yml or .yaml.`,
    );
  }
  const text = readSettingsText(path);
  try {
    return { origin, ...parser(text) };
  } catch (cause) {
    throw new TypeError(`${origin}: ${errorText(cause)}.`, { cause });
  }
}
