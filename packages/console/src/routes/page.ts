import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import type { PageFile } from '../http/parts.js';

/** All that is served. No part of a request ever becomes a file's name. */
const FILES = [
  ['/', 'index.html', 'text/html'],
  ['/main.js', 'main.js', 'text/javascript'],
  ['/main.css', 'main.css', 'text/css'],
  ['/icon.svg', 'icon.svg', 'image/svg+xml'],
  ['/licenses.txt', 'licenses.txt', 'text/plain'],
] as const;

export function readPageFiles(): Promise<PageFile[]> {
  return Promise.all(
    FILES.map(async ([path, name, type]) => {
      const text = await readFile(new URL(`../page/${name}`, import.meta.url), 'utf8');
      return { path, type, text };
    }),
  ).catch((cause: unknown) => {
    throw new Error("The console's page is not built. Run: npm run build", { cause });
  });
}

export function pageRoutes(files: readonly PageFile[]): Hono {
  const routes = new Hono();
  for (const { path, type, text } of files) {
    const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-cache' };
    routes.get(path, (c) => c.body(text, 200, headers));
  }
  return routes;
}
