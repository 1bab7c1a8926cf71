import { readdirSync, readFileSync, writeFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { projectWith, terminalIn } from '../../install/outside.js';
import { fromRoot, tempDir } from '../../kit/index.js';

export const fixture = (name) =>
  readFileSync(new URL(`fixtures/${name}.txt`, import.meta.url), 'utf8');

/** An empty project with the checkout's `tarball` and these `tools` installed. */
export async function projectWithTools(...tools) {
  const folder = tempDir();
  await terminalIn(fromRoot()).run('npm', [
    'pack',
    '--ignore-scripts',
    '--pack-destination',
    folder,
  ]);
  const tarball = join(folder, readdirSync(folder)[0]);
  const project = await projectWith('--ignore-scripts', tarball, ...tools);
  return {
    ...project,
    tarball,
    /** A package inside the project, with `files` and with what `gen` makes of idl/user.thrift. */
    async folder(name, { type, genFlags = ['--js'] }, files) {
      const folder = terminalIn(join(project.dir, name));
      mkdirSync(folder.dir);
      const all = { 'package.json': JSON.stringify({ name, type }), ...files };
      for (const [file, text] of Object.entries(all)) writeFileSync(join(folder.dir, file), text);
      const tool = (path, ...args) =>
        folder.run(process.execPath, [join(project.dir, 'node_modules', path), ...args]);
      await tool(
        '.bin/thriftkeeper',
        'gen',
        fromRoot('idl/user.thrift'),
        '--out',
        'gen',
        ...genFlags,
      );
      return { ...folder, tool };
    },
  };
}
