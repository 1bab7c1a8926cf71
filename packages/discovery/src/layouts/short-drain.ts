import { layoutName, layoutOf, type LayoutOption } from './layout-option.js';

/** What is left of a drain for the calls that run, after its grace. It is what the defaults leave. */
const RUNNING_CALLS_MS = 8000;

/** What to tell a server at its start if the clients of a layout would outlast its drain. */
export function shortDrainWarning(
  announce: readonly LayoutOption[],
  { drainGraceMs, drainTimeoutMs }: { drainGraceMs: number; drainTimeoutMs: number },
): string | undefined {
  const needOf = (option: LayoutOption): number => layoutOf(option).drainGraceMs ?? 0;
  const [slowest] = announce.toSorted((a, b) => needOf(b) - needOf(a));
  const graceMs = Math.min(drainGraceMs, drainTimeoutMs);
  if (!slowest || needOf(slowest) <= graceMs) return undefined;
  const neededMs = needOf(slowest);
  const timeoutMs = Math.max(drainTimeoutMs, neededMs + RUNNING_CALLS_MS);
  return (
    `Clients of ${slowest.path} (${layoutName(slowest)}) may need ${neededMs} ms to notice that a ` +
    `server has left, but a drain waits ${graceMs} ms, so their calls can fail in a deploy. Set ` +
    `drainGraceMs: ${neededMs} and drainTimeoutMs: ${timeoutMs}, and let your platform wait that ` +
    'long before it kills the process.'
  );
}
