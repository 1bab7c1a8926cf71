// What bundled libraries get in place of these globals, so that fake timers cannot stop an HTTP call.
import { nextTurn } from '../../packages/support/dist/event-loop.js';

export { nextMicrotask as queueMicrotask } from '../../packages/support/dist/event-loop.js';

export function setImmediate(work, ...args) {
  const handle = { cleared: false };
  void nextTurn().then(() => handle.cleared || work(...args));
  return handle;
}

export function clearImmediate(handle) {
  if (handle) handle.cleared = true;
}
