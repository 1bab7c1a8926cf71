import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { declaredTimeout, kindOf } from './needs.js';

const REAL = join('test', 'real') + sep;
const DURATIONS = '.cache/test-durations.json';

/** The test files at or below `path`. */
export function testFilesIn(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { recursive: true })
    .filter((name) => name.endsWith('.test.js') && !name.split(sep).includes('node_modules'))
    .map((name) => join(path, name))
    .sort();
}

/** The files of a whole run, from the working folder. `set` is 'usual', 'fast' or 'real'. */
export function testFilesOf(set) {
  if (set === 'real') return testFilesIn(REAL);
  const packages = existsSync('packages') ? readdirSync('packages') : [];
  return [...packages.map((name) => join('packages', name, 'test')), 'test']
    .flatMap(testFilesIn)
    .filter((file) => !file.startsWith(REAL) && (set !== 'fast' || kindOf(file) === 'quick'));
}

function lastDurations() {
  try {
    return JSON.parse(readFileSync(DURATIONS, 'utf8'));
  } catch {
    return {};
  }
}

/** Keeps how long each of these finished batches took, for the order of the next run. */
export function recordDurations(batches) {
  const latest = Object.fromEntries(batches.map(({ name, durationMs }) => [name, durationMs]));
  mkdirSync(dirname(DURATIONS), { recursive: true });
  writeFileSync(DURATIONS, JSON.stringify({ ...lastDurations(), ...latest }, null, 2));
}

/**
 * Divides files into batches, one for each mocha process, with the longest first so that no long
 * one is left to run alone. A folder's quick files share a process; any other file has its own.
 */
export function planBatches(files) {
  const batches = new Map();
  for (const file of files) {
    const kind = kindOf(file);
    const key = kind === 'quick' ? dirname(file) : file;
    if (!batches.has(key)) batches.set(key, { kind, files: [] });
    batches.get(key).files.push(file);
  }
  const durations = lastDurations();
  return [...batches]
    .map(([key, { kind, files }]) => {
      const name = files.length > 1 ? `${key} (${files.length} files)` : files[0];
      const guessMs = kind === 'quick' ? 1000 * files.length : 10_000 + declaredTimeout(key) / 2;
      return { name, kind, files, expectedMs: durations[name] ?? guessMs };
    })
    .sort((a, b) => b.expectedMs - a.expectedMs);
}
