import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** An absolute path, from a file URL or a path relative to the project's root. */
export function fromRoot(path = '.') {
  return path instanceof URL ? fileURLToPath(path) : resolve(import.meta.dirname, '../..', path);
}
