/**
 * Steps of the event loop that a test runner's fake timers cannot stop, even if they were installed
 * before this package loaded. Whatever a call must pass through uses these, and not the globals.
 */
import { scheduler } from 'node:timers/promises';
import { runInThisContext } from 'node:vm';

// Jest gives each test file a copy of `process`, and fakes the copy. This is the real one.
const realProcess = runInThisContext('process') as NodeJS.Process;
const settled = Promise.resolve();

/** As `process.nextTick`. */
export const nextTick: (work: () => void) => void = realProcess.nextTick.bind(realProcess);

/** As `queueMicrotask`. */
export function nextMicrotask(work: () => void): void {
  void settled.then(work);
}

/** Resolves where a `setImmediate` would run, which is the one form of it that no runner fakes. */
export function nextTurn(): Promise<void> {
  return scheduler.yield();
}
