export * from './envelope.js';
export * from './extensions.js';
export * from './failure.js';
export * from './header-block.js';
export * from './header-reader.js';
export * from './limits.js';
export * from './message-timer.js';
export * from './outbox.js';
