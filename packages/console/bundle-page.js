// Bundles page/ into dist/page/, which the console serves and the package ships.
import { readFileSync, renameSync, mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const BUNDLED = ['preact', 'uplot', 'diff', 'semver'];

const require = createRequire(import.meta.url);
const outdir = join(import.meta.dirname, 'dist/page');

function licenseOf(name) {
  const manifest = require.resolve(`${name}/package.json`);
  const text = readFileSync(join(manifest, '../LICENSE'), 'utf8');
  return `${name} ${require(manifest).version}\n\n${text.trim()}\n`;
}

/** In one step, since a console may be starting while the project builds. */
function replace(name, contents) {
  const draft = join(outdir, `${name}.${process.pid}`);
  writeFileSync(draft, contents);
  renameSync(draft, join(outdir, name));
}

const notice = `/*! Includes ${BUNDLED.join(', ')}. Their licences are in licenses.txt. */`;
const { outputFiles } = await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ['page/main.tsx', 'page/main.css', 'page/index.html', 'page/icon.svg'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  banner: { js: notice, css: notice },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  write: false,
  outdir,
});
mkdirSync(outdir, { recursive: true });
for (const { path, contents } of outputFiles) replace(basename(path), contents);
replace('licenses.txt', BUNDLED.map(licenseOf).join('\n\n'));
