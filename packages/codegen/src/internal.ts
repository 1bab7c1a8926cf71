export { typeText } from './check/type-resolver.js';
export { compile, compileText } from './compile.js';
export { loadIdl, loadIdlText, type LoadedIdl } from './load-idl.js';
export { IdlError, type IdlProblem } from './problems.js';
