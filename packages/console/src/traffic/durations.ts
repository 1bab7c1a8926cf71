import { histogramQuantile, type Histogram } from '#monitoring';

/** A histogram that holds only the range of buckets in use, since the console keeps very many. */
export class Durations {
  #first = 0;
  #counts: number[] = [];

  add(histogram: Histogram): void {
    if (histogram.length === 0) return;
    this.#cover(histogram[0]![0], histogram.at(-1)![0]);
    for (const [bucket, count] of histogram) this.#counts[bucket - this.#first]! += count;
  }

  get histogram(): Histogram {
    return this.#counts.map((count, index) => [index + this.#first, count]);
  }

  /** In ms. */
  quantiles(): { p50?: number; p99?: number } {
    const { histogram } = this;
    return { p50: histogramQuantile(histogram, 0.5), p99: histogramQuantile(histogram, 0.99) };
  }

  #cover(low: number, high: number): void {
    if (this.#counts.length === 0) this.#first = low;
    const before = Math.max(0, this.#first - low);
    const after = Math.max(0, high + 1 - this.#first - this.#counts.length);
    if (before + after === 0) return;
    const zeros = (length: number): number[] => new Array<number>(length).fill(0);
    this.#counts = zeros(before).concat(this.#counts, zeros(after));
    this.#first -= before;
  }
}
