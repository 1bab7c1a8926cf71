export { RpcError, type Context } from '#interface';
export { bootstrap, type BootstrapOptions } from './bootstrap.js';
export { implement, type Implementation, type ImplementOptions } from './implement.js';
export type { ServerLimits, ServerOptions } from './options.js';
export type { Server } from './run-server.js';
export { startServer } from './start-server.js';
