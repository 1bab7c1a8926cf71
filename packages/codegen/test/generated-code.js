import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';

const require = createRequire(import.meta.url);
const root = path.dirname(require.resolve('thriftkeeper/package.json'));

/** A project with thriftkeeper installed, removed after the suite that calls this. */
export function scratchProject(type = 'module') {
  const dir = mkdtempSync(path.join(tmpdir(), 'thriftkeeper-idl-'));
  const at = (...parts) => path.join(dir, ...parts);
  const write = (name, text) => {
    mkdirSync(path.dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text);
  };
  write('package.json', JSON.stringify({ type }));
  mkdirSync(at('node_modules'));
  symlinkSync(root, at('node_modules/thriftkeeper'), 'junction');
  symlinkSync(path.join(root, 'node_modules/@types'), at('node_modules/@types'), 'junction');
  after(() => rmSync(dir, { recursive: true }));
  return { dir, at, write };
}

/** Declaration files are checked too, except TypeScript's own. */
export function assertCompiles(project, files) {
  const checks = `strict noUnusedLocals verbatimModuleSyntax erasableSyntaxOnly noEmit
    exactOptionalPropertyTypes skipDefaultLibCheck`.split(/\s+/);
  const compilerOptions = { module: 'nodenext', lib: ['es2023'], types: ['node'] };
  for (const check of checks) compilerOptions[check] = true;
  project.write('tsconfig.json', JSON.stringify({ compilerOptions, files }));
  const tsc = [require.resolve('typescript/bin/tsc'), '-p', project.dir];
  const { status, stdout } = spawnSync(process.execPath, tsc, { encoding: 'utf8' });
  assert.equal(status, 0, stdout);
}

/** Exports in a form that compares equal across two loads, whose exception classes differ. */
export function comparable(value) {
  if (typeof value === 'function') return `class ${value.name}`;
  if (typeof value !== 'object' || value instanceof Uint8Array) return value;
  if (Symbol.iterator in value) return [value.constructor.name, ...[...value].map(comparable)];
  const entries = Object.entries(value).filter(([key]) => key !== 'idl$' && key !== 'module');
  return new Map(entries.map(([key, item]) => [key, comparable(item)]));
}
