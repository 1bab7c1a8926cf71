import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * The entries of the `exports` map at `root` that are code. `module` is the compiler's output, and
 * `types` its declarations.
 */
export function entriesOf(root) {
  const { name, exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  return Object.entries(exports)
    .map(([path, target]) => [path, target['thriftkeeper-workspaces'] ?? target])
    .filter(([, target]) => target.endsWith('.js'))
    .map(([path, target]) => ({
      name: path.slice(2),
      specifier: name + path.slice(1),
      module: join(root, target),
      types: join(root, target.replace(/\.js$/, '.d.ts')),
    }));
}
