import { until } from '../kit/index.js';

export async function get(port, path) {
  const response = await fetch(`http://127.0.0.1:${port}${path}`);
  return { status: response.status, text: await response.text(), headers: response.headers };
}

/** Such as `'503 draining'`. */
export async function readiness(port) {
  const { status, text } = await get(port, '/readyz');
  return `${status} ${text.trim()}`;
}

export function becomes(port, wanted, options) {
  return until(async () => (await readiness(port).catch(() => {})) === wanted, {
    what: `readiness to be ${wanted}`,
    ...options,
  });
}

/** `/metrics` as `{ series: value }`, without the prefix of the names. */
export async function scrape(port) {
  const { text } = await get(port, '/metrics');
  const samples = text.matchAll(/^thriftkeeper_(.+) (\S+)$/gm);
  return Object.fromEntries(Array.from(samples, ([, series, value]) => [series, Number(value)]));
}
