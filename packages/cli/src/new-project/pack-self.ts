import { execSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { errorText } from '#support';

const PACKAGE_ROOT = join(import.meta.dirname, '../../../..');

/** All that the manifest's `files` can pick from, and what npm always adds. */
const SHIPPED = ['dist', 'packages', 'docs', 'README.md', 'LICENSE'];

/** A tarball of the running Thriftkeeper, be it a clone or an installed copy. */
export function packSelf(): Buffer {
  const stage = mkdtempSync(join(tmpdir(), 'thriftkeeper-pack-'));
  try {
    for (const name of readdirSync(PACKAGE_ROOT).filter((name) => SHIPPED.includes(name))) {
      cpSync(join(PACKAGE_ROOT, name), join(stage, name), {
        recursive: true,
        filter: (path) => basename(path) !== 'node_modules',
      });
    }
    // npm 10 runs `prepare` even with --ignore-scripts, and an installed copy cannot build.
    const manifest = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')) as object;
    const withoutScripts = { ...manifest, scripts: undefined };
    writeFileSync(join(stage, 'package.json'), `${JSON.stringify(withoutScripts, null, 2)}\n`);

    execSync('npm pack --loglevel=error --pack-destination=.', { cwd: stage, stdio: 'pipe' });
    const tarball = readdirSync(stage).find((name) => name.endsWith('.tgz'));
    if (tarball === undefined) throw new Error('"npm pack" wrote no tarball.');
    return readFileSync(join(stage, tarball));
  } catch (cause) {
    throw new Error(`Could not pack Thriftkeeper for the project: ${errorText(cause)}`, { cause });
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}
