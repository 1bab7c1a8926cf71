import { compile } from './compile.js';
import { Catalog } from './emit/catalog.js';
import { moduleSource, type OutputKind } from './emit/module-source.js';
import { markAsEsm } from './output/esm-marker.js';
import { idlFilesAt, type FileSystem } from './files/idl-files.js';
import { writeOutput } from './output/write-output.js';

export interface GenerateOptions {
  /** IDL files, and folders of them. */
  readonly inputs: readonly string[];
  readonly out: string;
  readonly includeDirs?: readonly string[];
  /** Write `.js` and `.d.ts` files in place of `.ts`. Default: false. */
  readonly js?: boolean;
}

export interface Generated {
  /** The paths of the generated files, changed or not. */
  readonly files: readonly string[];
  /** Those among them that were missing or different. */
  readonly changed: readonly string[];
  /** Ready to print. */
  readonly warnings: readonly string[];
}

/** Writes a module for each IDL file and each file it includes. On a mistake, it writes nothing. */
export function generate(
  { inputs, out, includeDirs, js }: GenerateOptions,
  system?: FileSystem,
): Generated {
  const { modules, warnings } = compile(inputs.flatMap(idlFilesAt), includeDirs, system);
  const catalog = new Catalog(modules);
  const kinds: OutputKind[] = js ? ['.js', '.d.ts'] : ['.ts'];
  const texts = new Map(
    modules.flatMap((module) =>
      kinds.map((kind) => [module.id + kind, moduleSource(module, catalog, kind)] as const),
    ),
  );
  const written = writeOutput(out, texts);
  const advice = js ? markAsEsm(out) : [];
  return { ...written, warnings: [...warnings.map((warning) => warning.text), ...advice] };
}
