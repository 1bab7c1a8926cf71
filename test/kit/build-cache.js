import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { run } from './child.js';
import { THRIFT_COMPILER } from './installed.js';
import { fromRoot } from './project-root.js';

/** The text of a file and, for IDL, of the files that it includes. */
function contents(file) {
  const text = readFileSync(file, 'utf8');
  const includes = file.endsWith('.thrift') ? [...text.matchAll(/^\s*include\s+"(.+?)"/gm)] : [];
  return [text, ...includes.map(([, name]) => contents(resolve(dirname(file), name)))];
}

/** A folder under .cache/ that `build(folder)` has filled, once for these `files` and `key`. */
export async function cachedBuild(kind, { files, key }, build) {
  const { stdout: compiler } = await run(THRIFT_COMPILER, ['--version'], { check: true });
  const inputs = JSON.stringify([compiler, key, files.map(contents)]);
  const hash = createHash('sha256').update(inputs).digest('hex').slice(0, 16);
  const folder = fromRoot(`.cache/${kind}/${hash}`);
  if (existsSync(folder)) return folder;
  mkdirSync(dirname(folder), { recursive: true });
  // Built aside and renamed, so that neither a failure nor a parallel run leaves half a result.
  const draft = mkdtempSync(`${folder}-`);
  try {
    await build(draft);
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

/** Runs Apache's compiler on each file and those it includes. */
export async function generateInto(folder, generator, idlFiles) {
  for (const file of idlFiles) {
    await run(THRIFT_COMPILER, ['-r', '--gen', generator, '-out', folder, file], { check: true });
  }
}
