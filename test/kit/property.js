// Property tests are seeded and quick. PROPERTY_RUNS makes them longer, PROPERTY_SEED different.
const { PROPERTY_RUNS, PROPERTY_SEED } = process.env;

/** The parameters of `fc.assert` or `fc.sample`, with `quickRuns` unless more are asked for. */
export function propertyRuns(quickRuns) {
  const seed = Number(PROPERTY_SEED || 1);
  if (PROPERTY_RUNS) return { seed, numRuns: Number(PROPERTY_RUNS), endOnFailure: true };
  // Shrinking a failure can take hours, and mocha cannot interrupt it.
  const limit = { interruptAfterTimeLimit: PROPERTY_TIMEOUT_MS, markInterruptAsFailure: true };
  return { seed, numRuns: quickRuns, ...limit };
}

/** A long run has no time limit. */
export const PROPERTY_TIMEOUT_MS = PROPERTY_RUNS ? 0 : 30_000;
