// What a test file needs, read from its imports, so that no list of files has to be kept.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';

const STATEMENT = /^(import|export)\s+(?:([\w\s{},*$]+?)\s+from\s+)?'([^']+)';/gm;

const statementsOf = (file) =>
  [...readFileSync(file, 'utf8').matchAll(STATEMENT)].map(([, verb, clause = '', from]) => ({
    verb,
    names: clause.match(/[\w$*]+/g) ?? [],
    from: from.startsWith('.') ? resolve(dirname(file), from) : from,
    isRelative: from.startsWith('.'),
  }));

/**
 * The outside modules that `file` imports, itself or through other test code. Of an index.js, only
 * the exports that were asked for count.
 */
export function modulesUsedBy(file) {
  const modules = new Set();
  const seen = new Set();
  (function visit(path, wanted) {
    const isIndex = basename(path) === 'index.js' && !wanted.includes('*');
    const visited = isIndex ? `${path} ${wanted}` : path;
    if (seen.has(visited) || /[\\/]dist[\\/]/.test(path) || !existsSync(path)) return;
    seen.add(visited);
    for (const { verb, names, from, isRelative } of statementsOf(path)) {
      const isAsked = names.some((name) => name === '*' || wanted.includes(name));
      if (isIndex && verb === 'export' && !isAsked) continue;
      if (isRelative) visit(from, names);
      else modules.add(from);
    }
  })(file, ['*']);
  return modules;
}

/**
 * - `quick`: it starts no other program, and so no Java, browser or install.
 * - `compute`: it keeps a core busy with the compiler or an install, and does not mind waiting.
 * - `processes`: it talks to other programs, mostly waits, and may mind a starved CPU.
 */
export function kindOf(file) {
  const modules = modulesUsedBy(file);
  if (modules.has('typescript')) return 'compute';
  return modules.has('node:child_process') || modules.has('playwright-core')
    ? 'processes'
    : 'quick';
}

/** The longest `this.timeout()` in the file, in milliseconds: its author's guess at its length. */
export function declaredTimeout(file) {
  const timeouts = readFileSync(file, 'utf8').matchAll(/\.timeout\(([\d_]+)\)/g);
  return Math.max(0, ...[...timeouts].map(([, digits]) => Number(digits.replaceAll('_', ''))));
}
