import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { defer } from './clean-up.js';

/** A new folder outside the project, which holds `files`: `{ 'relative/path': content }`. */
export function tempDir(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'thriftkeeper-test-')));
  defer(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
