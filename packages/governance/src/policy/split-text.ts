// The console's page bundles this file, so it imports nothing.

/** The shares in text such as `1.x=90, 2.x=10`. `splitRule` checks the ranges and the sum. */
export function parseSplit(text: string): Record<string, number> {
  const shares = text.split(',').map((share): [string, number] => {
    const [, range, percent] = /^(.+)=\s*(\d+(?:\.\d+)?)\s*%?$/.exec(share.trim()) ?? [];
    if (range !== undefined) return [range.trim(), Number(percent)];
    throw new Error(`"${share.trim()}" is not a share. Write the split like 1.x=90,2.x=10.`);
  });
  const ranges = new Set<string>();
  for (const [range] of shares) {
    if (ranges.has(range)) throw new Error(`The split names ${range} twice. Give it one share.`);
    ranges.add(range);
  }
  return Object.fromEntries(shares);
}
