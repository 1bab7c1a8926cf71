/**
 * Durations as `[bucket, count]` pairs, in rising order of bucket. Bucket `b` counts the calls that
 * took more than `2 ** ((b - 1) / 8)` ms and at most `2 ** (b / 8)` ms.
 */
export type Histogram = readonly (readonly [bucket: number, count: number])[];

const BUCKETS_PER_DOUBLING = 8;
/** About 1 µs. It also takes everything shorter. */
export const FIRST_BUCKET = -80;
/** About 70 minutes. It also takes everything longer. */
export const LAST_BUCKET = 176;
export const BUCKET_COUNT = LAST_BUCKET - FIRST_BUCKET + 1;

export function bucketOf(durationMs: number): number {
  const bucket = Math.ceil(Math.log2(durationMs) * BUCKETS_PER_DOUBLING);
  // Written so that NaN, from a negative duration, falls in the first bucket.
  return bucket > FIRST_BUCKET ? Math.min(bucket, LAST_BUCKET) : FIRST_BUCKET;
}

/** The histogram of all the calls in `histograms`. Merging loses no precision. */
export function mergeHistograms(histograms: Iterable<Histogram>): Histogram {
  const counts = new Map<number, number>();
  for (const histogram of histograms) {
    for (const [bucket, count] of histogram) counts.set(bucket, (counts.get(bucket) ?? 0) + count);
  }
  return [...counts].sort(([a], [b]) => a - b);
}

/**
 * The duration in ms, to within 5%, that the share `quantile` of the calls did not exceed: 0.99 for
 * p99. It is `undefined` where there were no calls.
 */
export function histogramQuantile(histogram: Histogram, quantile: number): number | undefined {
  if (!(quantile >= 0 && quantile <= 1)) {
    throw new RangeError(`A quantile is from 0 to 1, such as 0.99; got ${quantile}.`);
  }
  const total = histogram.reduce((sum, [, count]) => sum + count, 0);
  let seen = 0;
  for (const [bucket, count] of histogram) {
    seen += count;
    if (seen > 0 && seen / total >= quantile) return 2 ** ((bucket - 0.5) / BUCKETS_PER_DOUBLING);
  }
  return undefined;
}
