/** Prints rows, which are objects with the same keys, as a Markdown table. */
export function printTable(title, rows) {
  const lines = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(String))];
  const widths = lines[0].map((_, column) =>
    Math.max(3, ...lines.map((line) => line[column].length)),
  );
  lines.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  console.log(`\n### ${title}\n`);
  for (const line of lines)
    console.log(`| ${line.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`);
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** A figure to three significant digits. */
export const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
