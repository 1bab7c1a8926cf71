import { Timer } from './timer.js';

/** Waits for `work`, for at most `timeoutMs`. Resolves to whether it ended in time. */
export async function within(timeoutMs: number, work: Promise<unknown>): Promise<boolean> {
  let timer: Timer | undefined;
  const late = new Promise<false>((resolve) => {
    timer = new Timer(() => resolve(false), Math.max(0, timeoutMs));
  });
  try {
    return await Promise.race([work.then(() => true), late]);
  } finally {
    timer?.stop();
  }
}
