import { isDeepStrictEqual } from 'node:util';
import { errorText } from '#support';
import { KNOWN_SETTINGS, type KnownSetting, type Layer } from './known-settings.js';
import { fillPlaceholders, type Properties } from './properties.js';
import { keyFinder, namesUnit, type SettingKey, type SourceKind } from './setting-keys.js';

export interface Source {
  /** Begins each message, such as a file's path. */
  readonly origin: string;
  readonly kind: SourceKind;
  readonly values: Properties;
  /** The keys that stand under a Spring profile. */
  readonly conditional?: ReadonlySet<string>;
  /** What an application is shown, where that is less than `values`. */
  readonly active?: Properties;
}

/** What Kubernetes puts in `THRIFTKEEPER_PORT` where a Service is called `thriftkeeper`. */
const SERVICE_LINK = /^(tcp|udp|sctp):\/\//;

/** A value without what people type around it: spaces, a comment, quotes. */
function bareValue(
  key: string,
  raw: string,
  { kind, values, conditional }: Source,
  { secret }: KnownSetting<unknown>,
): string {
  if (kind === 'environment' || kind === 'json') return raw.trim();
  const written = (name: string, text: string): string => {
    if (conditional?.has(name)) {
      throw new Error(
        `${name === key ? 'it' : name} is set under a Spring profile, and profiles are not followed. Give the setting in the environment, or by its thriftkeeper.* key outside any profile`,
      );
    }
    // YAML's parser has taken off the comments and the quotes.
    if (kind === 'yaml') return text.trim();
    if (secret && /\s#/.test(text)) {
      throw new Error(
        '" #" could begin a comment or be part of the secret. Give the comment its own line, or set the secret in the environment',
      );
    }
    return (secret ? text : text.split('#', 1)[0]!).trim();
  };
  const text = fillPlaceholders(written(key, raw), (name) =>
    Object.hasOwn(values, name) ? written(name, values[name]!) : undefined,
  ).trim();
  if (text.includes('\uFFFD')) throw new Error('its value is not UTF-8. Save the file as UTF-8');
  if (secret || kind === 'yaml' || !/^["']/.test(text)) return text;
  if (text.length > 1 && text.endsWith(text[0]!)) return text.slice(1, -1).trim();
  throw new Error('its quote is not closed before the end of the line or a "#"');
}

/** Each key with its line, or with the lines of Spring's list `key[0]`, `key[1]`. */
function linesByKey(values: Properties): Map<string, [key: string, raw: string][]> {
  const keys = new Map<string, [string, string][]>();
  for (const line of Object.entries(values)) {
    const key = line[0].replace(/\[\d+\]$/, '');
    if (!keys.has(key)) keys.set(key, []);
    keys.get(key)!.push(line);
  }
  return keys;
}

/**
 * The settings among a source's values. It throws one `TypeError` that lists every problem. What
 * `above` overrides is not read, since such a value may mean something only to Spring.
 */
export function readLayer(source: Source, above: object = {}): Layer {
  const find = keyFinder(source.kind);
  const layer = new Map<string, { key: string; value: unknown; borrowed: boolean }>();
  const problems: string[] = [];
  const attempt = (key: string, step: () => void): void => {
    try {
      step();
    } catch (error) {
      problems.push(`${source.origin}: ${key}: ${errorText(error).replace(/(?<![.?])$/, '.')}`);
    }
  };

  const lines = linesByKey(source.values);
  const found: [string, SettingKey][] = [];
  for (const key of lines.keys()) {
    attempt(key, () => {
      const meant = find(key);
      if (meant) return void found.push([key, meant]);
      // To YAML, a lone `port:9090` under `server:` is that key's text.
      const child = source.kind === 'yaml' && /^([\w.-]+)\s*[:=：]/.exec(source.values[key] ?? '');
      const hidden = child && find(`${key}.${child[1]}`);
      if (hidden && !hidden.mistyped) {
        throw new Error(`write "${child[1]}: " with a colon and a plain space after it`);
      }
    });
  }

  const read = (key: string, { name, spelled, borrowed, mistyped }: SettingKey): void => {
    const setting: KnownSetting<unknown> = KNOWN_SETTINGS[name];
    const rival = layer.get(name);
    const overridden = Object.hasOwn(above, name) || (borrowed && rival?.borrowed === false);
    if (mistyped) {
      // Beside a `server.port`, a `server.ports` is another program's key.
      const isSpelled = found.some(([, other]) => other.name === name && !other.mistyped);
      if (borrowed && (overridden || isSpelled)) return;
      throw new Error(`there is no such setting. Did you mean "${spelled}"?`);
    }
    // One that says how to reach the registry comes too late there. Spring's keys may be meant
    // for a Java program that shares the text.
    if (source.kind === 'registry' && setting.local) {
      if (borrowed) return;
      throw new Error('it is needed before the registry is read. Set it in the local file');
    }
    if (overridden) return;
    const items = lines.get(key)!.map((line) => bareValue(...line, source, setting));
    const text = items.filter(Boolean).join(',');
    if (text === '' || (key === 'THRIFTKEEPER_PORT' && SERVICE_LINK.test(text))) return;
    const value = setting.read(text, namesUnit(key));
    if (rival && !isDeepStrictEqual(rival.value, value)) {
      throw new Error(`it is the same setting as ${rival.key}, with another value. Remove one`);
    }
    layer.set(name, { key, value, borrowed });
  };
  found.sort(([, a], [, b]) => Number(a.borrowed) - Number(b.borrowed));
  for (const [key, meant] of found) attempt(key, () => read(key, meant));

  if (problems.length > 0) throw new TypeError(problems.join('\n'));
  return Object.fromEntries([...layer].map(([name, { value }]) => [name, value]));
}
