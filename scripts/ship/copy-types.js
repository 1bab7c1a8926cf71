import { readFileSync } from 'node:fs';
import { dirname, join, posix, relative, sep } from 'node:path';

/** A sibling is `#name` in the sources. The compiler names the workspace where it infers a type. */
const SIBLING = /^(#|@thriftkeeper\/)/;
const SPECIFIER = /(?<=\bfrom |\bimport\(|^import )(['"])((?:[.#]|@thriftkeeper\/)[^'"]*)\1/gm;

/**
 * The declarations that the entries reach, for a CommonJS folder: `{ file name: text }`. A sibling's name
 * becomes a relative path, which every `moduleResolution` understands.
 */
export function copyTypes(root, entries) {
  const packages = join(root, 'packages');
  const files = {};

  /** Returns the specifier by which a file in `folder` imports the copy. */
  function copy(source, folder) {
    const [owner, , ...rest] = relative(packages, source).split(sep);
    const name = posix.join('types', owner, ...rest);
    if (!(name in files)) {
      files[name] = '';
      files[name] = readFileSync(source, 'utf8').replace(SPECIFIER, (_all, _quote, specifier) => {
        const target = SIBLING.test(specifier)
          ? join(packages, specifier.replace(SIBLING, ''), 'dist/internal.js')
          : join(dirname(source), specifier);
        return `'${copy(target.replace(/\.js$/, '.d.ts'), posix.dirname(name))}'`;
      });
    }
    return posix
      .relative(folder, name)
      .replace(/^(?!\.)/, './')
      .replace(/\.d\.ts$/, '.js');
  }

  for (const { name, types } of entries) {
    files[`${name}.d.ts`] = `export * from '${copy(types, '.')}';\n`;
  }
  return files;
}
