import { createHook } from 'node:async_hooks';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

/** Node lists only the timers that keep the process alive, so all are counted as they are made. */
const timers = new Set();

export function countTimers() {
  createHook({
    init: (id, type) => void (type === 'Timeout' && timers.add(id)),
    destroy: (id) => void timers.delete(id),
  }).enable();
}

/** What this process holds on to. */
export function footprint() {
  collect();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  const sockets = process.getActiveResourcesInfo().filter((kind) => kind === 'TCPSocketWrap');
  return {
    heapMb: (heapUsed + arrayBuffers) / 2 ** 20,
    sockets: sockets.length,
    timers: timers.size,
  };
}
