import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  rmSync,
} from 'node:fs';
import path from 'node:path';
import { GENERATED_MARK } from '../emit/module-source.js';
import { filesBelow } from '../files/idl-files.js';

/**
 * The generated files below `out` that are not among `current`. The mark must open the file, since
 * a bundle or a user's own code may quote it.
 */
export function staleFiles(out: string, current: readonly string[]): string[] {
  if (!existsSync(out)) return [];
  // Where the file system ignores case, a file keeps its first spelling when it is replaced.
  const kept = new Set(current.filter(existsSync).map((file) => realpathSync.native(file)));
  return filesBelow(out, /\.[jt]s$/).filter(
    (file) =>
      lstatSync(file).isFile() &&
      !kept.has(realpathSync.native(file)) &&
      readFileSync(file, 'utf8').trimStart().startsWith(`${GENERATED_MARK} from `),
  );
}

/** Deletes `files`, and the folders below `out` that this leaves empty. */
export function removeFiles(out: string, files: readonly string[]): void {
  for (const file of files) {
    rmSync(file);
    let folder = path.dirname(file);
    while (path.relative(out, folder) !== '' && readdirSync(folder).length === 0) {
      rmdirSync(folder);
      folder = path.dirname(folder);
    }
  }
}
