import { Timer } from '#support';

/** What a policy that acts by itself is given in place of timers, so that its tests never sleep. */
export interface Clock {
  /** Returns the function that cancels `action`. */
  after(ms: number, action: () => void): () => void;
}

/** Its timers do not keep the process alive. */
export const systemClock: Clock = {
  after(ms, action) {
    const timer = new Timer(action, ms).unref();
    return () => timer.stop();
  },
};
