export * from './installation.js';
export * from './launch.js';
export * from './probe.js';
