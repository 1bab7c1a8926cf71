export type { JobContext } from './jobs/job-runner.js';
export { scheduleJob, type Job, type JobOptions } from './jobs/schedule-job.js';
export {
  joinElection,
  type Election,
  type ElectionEvents,
  type ElectionOptions,
} from './join-election.js';
export type { Candidate } from './candidacy/latch-queue.js';
export {
  listElections,
  listJobs,
  type ElectionStatus,
  type JobRun,
  type JobStatus,
} from './status.js';
export type { Term } from './candidacy/tenure.js';
