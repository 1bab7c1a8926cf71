import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parsers } from 'prettier/plugins/markdown';

/** The Markdown files directly in `folder`. */
export function pagesIn(folder) {
  return readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));
}

/** `node` and all below it, in reading order. */
export const flatten = (node) => [node, ...(node.children ?? []).flatMap(flatten)];

/** Every node of a page's syntax tree (mdast). */
export async function nodesOf(page) {
  return flatten(await parsers.markdown.parse(readFileSync(page, 'utf8'), {}));
}
