/** What a policy that acts by itself is given in place of timers, so that its tests never sleep. */
export interface Clock {
  /** Returns the function that cancels `action`. */
  after(ms: number, action: () => void): () => void;
}

/** Its timers do not keep the process alive. */
export const systemClock: Clock = {
  after(ms, action) {
    const timer = setTimeout(action, ms).unref();
    return () => clearTimeout(timer);
  },
};
