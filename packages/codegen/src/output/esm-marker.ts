import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { isGenerated } from './write-output.js';

/**
 * Makes Node read the `.js` files of `out` as ES modules, in a project that is CommonJS, by giving
 * the folder its own package.json. Where that would change other code, it gives a warning instead.
 */
export function markAsEsm(out: string): string[] {
  const own = path.resolve(out, 'package.json');
  const nearest = nearestManifest(path.resolve(out));
  if (nearest && /"type"\s*:\s*"module"/.test(readFileSync(nearest, 'utf8'))) return [];
  const holdsOtherCode = (): boolean =>
    readdirSync(out, { recursive: true, encoding: 'utf8' }).some(
      (name) => /\.[jt]sx?$/.test(name) && !isGenerated(path.join(out, name)),
    );
  if (nearest === own || holdsOtherCode()) {
    return [
      `warning: The generated files are ES modules, and ${out} is not in a package with ` +
        '"type": "module". Give them a folder of their own with --out.',
    ];
  }
  writeFileSync(own, '{ "type": "module" }\n');
  return [];
}

function nearestManifest(folder: string): string | undefined {
  const file = path.join(folder, 'package.json');
  if (existsSync(file)) return file;
  const parent = path.dirname(folder);
  return parent === folder ? undefined : nearestManifest(parent);
}
