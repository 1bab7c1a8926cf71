import type * as Yaml from 'js-yaml';

/** Loaded with the first YAML file, by a `require` that bundlers follow. */
// eslint-disable-next-line @typescript-eslint/no-require-imports
export = (): typeof Yaml => require('js-yaml') as typeof Yaml;
