export * from './backoff.js';
export * from './check-options.js';
export * from './default-app.js';
export * from './default-logger.js';
export * from './error-text.js';
export * from './host-port.js';
export * from './suggest.js';
export * from './within.js';
