/**
 * Fits names into `most` characters, and keeps them apart. Long names mostly differ at their end,
 * as in `com.acme.StockService29`, so the end is kept. Those that end alike show where they differ.
 */
export function shortNames(names: readonly string[], most: number): Map<string, string> {
  const tailOf = (name: string): string => name.slice(1 - most);
  const short = (name: string): string => {
    if (name.length <= most) return name;
    const twins = names.filter((other) => other !== name && tailOf(other) === tailOf(name));
    if (twins.length === 0) return `…${tailOf(name)}`;
    const differsAt = Math.max(
      ...twins.map((twin) => name.split('').findIndex((c, i) => c !== twin[i])),
    );
    const start = Math.max(0, differsAt - 4);
    const half = Math.floor(most / 2) - 1;
    return `${start > 0 ? '…' : ''}${name.slice(start, start + half)}…${name.slice(-half)}`;
  };
  return new Map(names.map((name) => [name, short(name)]));
}
