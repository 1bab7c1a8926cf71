export * from './balancer-names.js';
export * from './configuration.js';
export * from './duration.js';
export { garbledWarning } from './file-warnings.js';
export * from './load-settings.js';
export * from './open-configuration.js';
export { parseProperties } from './properties.js';
export * from './settings-file.js';
export * from './with-settings.js';
