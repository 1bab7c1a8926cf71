import { cachedBuild, generateInto } from './build-cache.js';
import { startProgram } from './child.js';
import { PYTHON } from './installed.js';
import { fromRoot } from './project-root.js';

/** Resolves to a folder, for `PYTHONPATH`, of what Apache's compiler makes from the `idl` files. */
export function generatePython(idl) {
  const files = idl.map(fromRoot);
  // A module with no namespace is named after its file.
  const inputs = { files, key: files };
  return cachedBuild('python', inputs, (folder) => generateInto(folder, 'py', files));
}

/** Resolves to a child that runs `script`, unbuffered, and can import the modules of `idl`. */
export async function startPython(script, args = [], { idl = [], env, ...options } = {}) {
  const paths = idl.length > 0 ? { PYTHONPATH: await generatePython(idl) } : {};
  return startProgram(PYTHON, ['-u', '-B', fromRoot(script), ...args], {
    env: { PYTHONUTF8: '1', ...paths, ...env },
    ...options,
  });
}
