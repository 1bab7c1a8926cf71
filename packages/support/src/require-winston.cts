import type * as Winston from 'winston';

/** CommonJS, since only `require` loads on demand without a wait, in a way that bundlers follow. */
// eslint-disable-next-line @typescript-eslint/no-require-imports
export = (): typeof Winston => require('winston') as typeof Winston;
