export { loadIdl, type LoadedIdl, type LoadIdlOptions } from './load-idl.js';
export { IdlError, type IdlProblem } from './syntax/problems.js';
