import { isDeepStrictEqual } from 'node:util';
import { errorText } from '#interface';
import { KNOWN_SETTINGS, type KnownSetting, type Layer } from './known-settings.js';
import { fillPlaceholders, type Properties } from './properties.js';
import { keyFinder, namesUnit, type SourceKind } from './setting-keys.js';

export interface Source {
  /** Begins each message, such as a file's path. */
  readonly origin: string;
  readonly kind: SourceKind;
  readonly values: Properties;
}

/** A value without what people type around it: spaces, a comment, quotes. */
function bareValue(
  raw: string,
  { kind, values }: Source,
  { secret }: KnownSetting<unknown>,
): string {
  if (kind === 'environment' || kind === 'json') return raw.trim();
  if (secret && /\s#/.test(raw)) {
    throw new Error(
      '" #" could begin a comment or be part of the secret. Give the comment its own line, or set the secret in the environment',
    );
  }
  const uncomment = (text: string): string => (secret ? text : text.split('#', 1)[0]!);
  const text = uncomment(fillPlaceholders(uncomment(raw), values)).trim();
  if (text.includes('\uFFFD')) throw new Error('its value is not UTF-8. Save the file as UTF-8');
  if (secret || !/^["']/.test(text)) return text;
  if (text.length > 1 && text.endsWith(text[0]!)) return text.slice(1, -1).trim();
  throw new Error('its quote is not closed before the end of the line or a "#"');
}

/** The settings among a source's values. It throws one `TypeError` that lists every problem. */
export function readLayer(source: Source): Layer {
  const find = keyFinder(source.kind);
  const ours = new Map<string, { key: string; value: unknown }>();
  const borrowed: typeof ours = new Map();
  const problems: string[] = [];
  for (const [key, raw] of Object.entries(source.values)) {
    try {
      const found = find(key);
      if (!found) continue;
      const setting: KnownSetting<unknown> = KNOWN_SETTINGS[found.name];
      // One that says how to reach the registry comes too late there. Spring's keys may be meant
      // for a Java program that shares the text.
      if (source.kind === 'registry' && setting.local) {
        if (found.borrowed) continue;
        throw new Error('it is needed before the registry is read. Set it in the local file');
      }
      const text = bareValue(raw, source, setting);
      if (text === '') continue;
      const value = setting.read(text, namesUnit(key));
      const rank = found.borrowed ? borrowed : ours;
      const rival = rank.get(found.name);
      if (rival && !isDeepStrictEqual(rival.value, value)) {
        throw new Error(`it is the same setting as ${rival.key}, with another value. Remove one`);
      }
      rank.set(found.name, { key, value });
    } catch (error) {
      problems.push(`${source.origin}: ${key}: ${errorText(error).replace(/(?<![.?])$/, '.')}`);
    }
  }
  if (problems.length > 0) throw new TypeError(problems.join('\n'));
  return Object.fromEntries([...borrowed, ...ours].map(([name, { value }]) => [name, value]));
}
