import { BUCKET_COUNT, FIRST_BUCKET, histogramQuantile, type Histogram } from '#monitoring';

/** A histogram of a fixed size, so that adding a report allocates nothing. */
export class Durations {
  readonly #counts = new Float32Array(BUCKET_COUNT);

  add(histogram: Histogram): void {
    for (const [bucket, count] of histogram) this.#counts[bucket - FIRST_BUCKET]! += count;
  }

  /** In ms, of all the calls in `all`. */
  static quantiles(all: readonly Durations[]): { p50?: number; p99?: number } {
    const histogram: [number, number][] = [];
    for (let index = 0; all.length > 0 && index < BUCKET_COUNT; index++) {
      let count = 0;
      for (const durations of all) count += durations.#counts[index]!;
      if (count > 0) histogram.push([index + FIRST_BUCKET, count]);
    }
    return { p50: histogramQuantile(histogram, 0.5), p99: histogramQuantile(histogram, 0.99) };
  }
}
