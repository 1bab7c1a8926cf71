export * from './balancer-names.js';
export * from './configuration.js';
export * from './duration.js';
export * from './load-settings.js';
export * from './open-configuration.js';
export * from './settings-file.js';
