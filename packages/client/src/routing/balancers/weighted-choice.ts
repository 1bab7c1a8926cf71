/** Maps a number in [0, 1) to one of `items`, each with a share that follows its weight. */
export function weightedChoice<T extends { readonly weight: number }>(
  items: readonly T[],
): (fraction: number) => T {
  if (items.every(({ weight }) => weight === items[0]!.weight)) {
    return (fraction) => items[Math.floor(fraction * items.length)]!;
  }
  let total = 0;
  const bounds = Float64Array.from(items, ({ weight }) => (total += weight));
  return (fraction) => items[Math.min(firstAbove(bounds, fraction * total), items.length - 1)]!;
}

/** The index of the first number above `value`, or the length if there is none. */
function firstAbove(sorted: Float64Array, value: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! > value) high = middle;
    else low = middle + 1;
  }
  return low;
}
