import timers from 'node:timers';
import { nextTick, nextTurn } from '#support';

/** Admission's view of time and of the event loop. Tests give it a simulated one. */
export interface Clock {
  /** In ms, on the scale of `performance.now()`. */
  now(): number;
  /** Runs `work` once the sockets have been read. */
  nextTurn(work: () => void): void;
  /** Runs `work` once the promises that are ready have run on, before any socket or timer. */
  afterPromises(work: () => void): void;
  /** Runs `work` after `ms`, without keeping the process alive for it. */
  after(ms: number, work: () => void): void;
}

// Kept from the start, so that a test runner's fake timers do not stop the queue.
const { setTimeout } = timers;

export const systemClock: Clock = {
  now: () => performance.now(),
  nextTurn: (work) => void nextTurn().then(work),
  afterPromises: (work) => void Promise.resolve(work).then(nextTick),
  after: (ms, work) => void setTimeout(work, ms).unref(),
};
