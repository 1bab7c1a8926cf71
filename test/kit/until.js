import { setTimeout as delay } from 'node:timers/promises';

/**
 * Resolves to the first truthy result of `condition`, which may be async. A throw counts as "not
 * yet". `what`, a text or a function that gives one, describes the wait if it times out.
 */
export async function until(condition, { timeoutMs = 20_000, intervalMs = 10, what } = {}) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    let cause;
    try {
      const result = await condition();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) {
      const awaited = typeof what === 'function' ? what() : (what ?? condition);
      throw new Error(`Waited ${timeoutMs} ms for ${awaited}`, cause && { cause });
    }
    await delay(intervalMs);
  }
}
