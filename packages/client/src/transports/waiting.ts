/** How long a transport's queue may grow, and how long it waits for a first connection. */
import type { Failure } from '#wire';
import { USUAL_MAX_WAITING, type ClientSettings } from '../options/client-options.js';

/** Ticks that attempts wait for a first connection before they may look for another instance. */
export const PATIENCE_TICKS = 2;

/** By default, a queue that has been empty within so many ticks is a burst, and may be this long. */
const BURST_TICKS = 2;
export const MAX_BURST = 65_536;

/** The bound of a queue at which attempts have waited for `queuedTicks` in a row. */
export function maxWaiting({ pool }: ClientSettings, queuedTicks: number): number {
  return pool.maxWaiting ?? (queuedTicks < BURST_TICKS ? MAX_BURST : USUAL_MAX_WAITING);
}

export function queueIsFull(size: number): Failure {
  const message = `${size} calls already wait for a connection (pool.maxWaiting).`;
  return { code: 'OVERLOADED', message, executed: 'no' };
}
