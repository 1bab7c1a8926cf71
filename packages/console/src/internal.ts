export type { ConsoleOptions } from './settings/options.js';
export { startConsole, type WebConsole } from './start-console.js';
