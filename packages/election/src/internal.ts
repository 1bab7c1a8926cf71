export * from './index.js';
export { readElections, readJobs } from './status.js';
