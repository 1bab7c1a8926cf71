import { lstatSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { generate } from '#codegen';
import { packSelf } from './pack-self.js';

const TEMPLATE = join(import.meta.dirname, '../../templates/project');
const GENERATED = 'gen-nodejs';

/** A tarball inside the project installs wherever the project goes, with no registry to hold it. */
const TARBALL = 'vendor/thriftkeeper.tgz';

/** The folder's name, reduced to what npm accepts. */
function packageName(dir: string): string {
  const words = basename(resolve(dir))
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  const name = words?.join('-').slice(0, 214);
  // A package cannot depend on its own name.
  return name === undefined || name === 'thriftkeeper' ? 'my-service' : name;
}

function manifestText(dir: string): string {
  const manifest = {
    name: packageName(dir),
    version: '1.0.0',
    private: true,
    type: 'module',
    scripts: {
      gen: `thriftkeeper gen idl --out ${GENERATED} --js`,
      zookeeper: 'thriftkeeper zookeeper',
      start: 'node server.js',
      consumer: 'node consumer.js',
      test: 'node --test',
    },
    dependencies: { thriftkeeper: `file:${TARBALL}` },
  };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

function templateFiles(): [string, Buffer][] {
  return (
    readdirSync(TEMPLATE, { recursive: true, encoding: 'utf8' })
      .filter((name) => statSync(join(TEMPLATE, name)).isFile())
      // npm leaves a .gitignore out of a package, so the template's has no dot.
      .map((name) => [
        name === 'gitignore' ? '.gitignore' : name,
        readFileSync(join(TEMPLATE, name)),
      ])
  );
}

function refuseToOverwrite(dir: string, names: readonly string[]): void {
  const isFile = (path: string): boolean =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
  if (isFile(dir)) throw new Error(`${dir} is a file. Name a folder for the project.`);

  const taken = names.flatMap((name) => {
    if (isFile(join(dir, dirname(name)))) return dirname(name);
    return lstatSync(join(dir, name), { throwIfNoEntry: false }) ? name : [];
  });
  if (taken.length === 0) return;
  throw new Error(
    `${resolve(dir)} already has ${taken.sort().join(', ')}, so nothing was written. ` +
      'Name a new folder, as in: thriftkeeper init my-service',
  );
}

/** Writes a new project into `dir`, and gives its files' paths. If one is taken, it writes none. */
export function writeProject(dir: string): string[] {
  const files = new Map<string, string | Buffer>(templateFiles());
  files.set('package.json', manifestText(dir));
  refuseToOverwrite(dir, [...files.keys(), TARBALL, GENERATED]);
  files.set(TARBALL, packSelf());

  const written = [...files].map(([name, content]) => {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { flag: 'wx' });
    return path;
  });
  const inputs = [join(dir, 'idl/user.thrift')];
  return [...written, ...generate({ inputs, out: join(dir, GENERATED), js: true }).files].sort();
}
