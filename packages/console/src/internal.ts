export type { ConsoleOptions } from './options.js';
export { startConsole, type WebConsole } from './start-console.js';
