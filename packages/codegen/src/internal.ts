export { typeText } from './check/type-resolver.js';
export { compile, compileText } from './compile.js';
export { loadIdl, loadIdlText, type LoadedIdl } from './load-idl.js';
export { IdlError, type IdlProblem } from './problems.js';
export { generate, type GenerateOptions } from './generate.js';
export { watchIdl } from './watch-idl.js';
export { compareIdl } from './compatibility.js';
export { compileVersions } from './versions.js';
export { idlFilesAt } from './idl-files.js';
