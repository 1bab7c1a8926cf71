import type { Logger } from '#interface';
import { checkOptions, errorText, strictOptions } from '#support';
import {
  accessRules,
  acquireRegistry,
  childPath,
  decodeName,
  isStoreError,
  paths,
  type AccessOptions,
  type Store,
} from '#store';
import { futureClaimProblem } from './jobs/future-claim.js';
import { candidatesPath, readJobRecord, type StoredRun } from './jobs/job-record.js';
import { readCandidates, type Candidate } from './candidacy/latch-queue.js';
import { readPointers } from './election-paths.js';
import { rootRules, type RootOptions } from './options/member-options.js';

export interface ElectionStatus {
  readonly name: string;
  /** For an election that was joined with the option `path`. */
  readonly path?: string;
  readonly master: Candidate | undefined;
  /** The master first, then those who wait, in order. */
  readonly candidates: readonly Candidate[];
}

export interface JobRun {
  readonly scheduledAt: Date;
  readonly startedAt: Date;
  /** The `id` of the instance that claimed it. */
  readonly instance: string;
  readonly token: bigint;
  /** `interrupted`: its master's term ended, and no outcome has been stored. */
  readonly outcome: 'running' | 'succeeded' | 'failed' | 'interrupted';
  readonly durationMs?: number;
  /** The message of what a failed run threw. */
  readonly error?: string;
}

export interface JobStatus extends ElectionStatus {
  /** With `timezone`, absent until the job has had a master. */
  readonly cron?: string;
  readonly timezone?: string;
  readonly lastRun?: JobRun;
  /** Why the job does not run: its record cannot be read, or its ticks are claimed into the future. */
  readonly problem?: string;
}

async function readElection(store: Store, name: string, folder: string): Promise<ElectionStatus> {
  const candidates = await readCandidates(store, folder);
  return { name, master: candidates[0], candidates };
}

function toJobRun(run: StoredRun, master: Candidate | undefined): JobRun {
  const { instance, outcome, durationMs, error } = run;
  const token = BigInt(run.token);
  return {
    scheduledAt: new Date(run.scheduledAt),
    startedAt: new Date(run.startedAt),
    instance,
    token,
    outcome: outcome === 'running' && master?.token !== token ? 'interrupted' : outcome,
    ...(durationMs !== undefined && { durationMs }),
    ...(error !== undefined && { error }),
  };
}

async function readJob(store: Store, name: string): Promise<JobStatus> {
  const readStatus = (): Promise<ElectionStatus> => readElection(store, name, candidatesPath(name));
  try {
    // The record first: a run that it shows was claimed by this master or an earlier one.
    const { record } = await readJobRecord(store, name);
    const status = await readStatus();
    if (!record) return status;
    const { cron, timezone, lastRun } = record;
    const problem = futureClaimProblem(name, record, Date.now());
    return {
      ...status,
      ...(problem && { problem }),
      cron,
      timezone,
      ...(lastRun && { lastRun: toJobRun(lastRun, status.master) }),
    };
  } catch (error) {
    if (isStoreError(error, 'DISCONNECTED', 'CLOSED')) throw error;
    return { ...(await readStatus()), problem: errorText(error) };
  }
}

async function sortedChildren(store: Store, folder: string): Promise<string[]> {
  return ((await store.children(folder)) ?? []).sort();
}

export async function readElections(
  store: Store,
  root: string = paths.elections,
): Promise<ElectionStatus[]> {
  const names = await sortedChildren(store, root);
  const folders = new Set(names.map((name) => childPath(root, name)));
  const elsewhere = (await readPointers(store)).filter(({ path }) => !folders.has(path));
  return Promise.all([
    ...names.map((name) => readElection(store, decodeName(name), childPath(root, name))),
    ...elsewhere.map(async ({ name, path }) => ({
      ...(await readElection(store, name, path)),
      path,
    })),
  ]);
}

export async function readJobs(store: Store): Promise<JobStatus[]> {
  const names = await sortedChildren(store, paths.jobs);
  return Promise.all(names.map((name) => readJob(store, decodeName(name))));
}

async function withStore<T>(
  { registry, logger }: AccessOptions & { logger: Logger },
  read: (store: Store) => Promise<T>,
): Promise<T> {
  const lease = await acquireRegistry(registry, { logger });
  return read(lease.store).finally(() => lease.release());
}

/** Every election under `root`, by name, then those that are joined by `path` now. It works from any process. */
export async function listElections(
  options: AccessOptions & RootOptions = {},
): Promise<ElectionStatus[]> {
  const rules = strictOptions({ ...accessRules, ...rootRules });
  const checked = checkOptions('listElections', rules, options);
  return withStore(checked, (store) => readElections(store, checked.root));
}

/** Every job that was ever scheduled, by name, with its last run. It works from any process. */
export async function listJobs(options: AccessOptions = {}): Promise<JobStatus[]> {
  return withStore(checkOptions('listJobs', strictOptions(accessRules), options), readJobs);
}
