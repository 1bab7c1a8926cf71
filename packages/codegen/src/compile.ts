import { Checker } from './check/checker.js';
import { disk, readIdlFiles, type FileSystem, type IdlOptions } from './files/idl-files.js';
import type { IdlModule } from './model/idl-module.js';
import { Problems, type IdlProblem } from './syntax/problems.js';

export interface Compilation {
  /** Each comes after the modules that it includes. */
  readonly modules: readonly IdlModule[];
  /** The modules of the files that were asked for. */
  readonly entries: readonly IdlModule[];
  readonly warnings: readonly IdlProblem[];
}

/** Reads and checks IDL files and what they include. Throws an `IdlError` with every mistake. */
export function compile(
  files: readonly string[],
  options: IdlOptions = {},
  system: FileSystem = disk,
): Compilation {
  const problems = new Problems();
  const { all, entries } = readIdlFiles(files, options, system, problems);
  const checker = new Checker(problems);
  const modules = all.map((file) => checker.check(file));
  problems.throwErrors();
  return {
    modules,
    entries: entries.map((file) => checker.check(file)),
    warnings: problems.warnings,
  };
}

/** `compile` for one text named `main.thrift`, which may include `others` by their keys. */
export function compileText(text: string, others: Record<string, string> = {}): Compilation {
  const texts = new Map(Object.entries({ ...others, 'main.thrift': text }));
  return compile(
    ['main.thrift'],
    {},
    {
      identify: (file) => (texts.has(file) ? file : undefined),
      read: (file) => texts.get(file) ?? '',
      list: () => [...texts.keys()],
    },
  );
}
