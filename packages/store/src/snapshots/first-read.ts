import { within } from '#support';
import { unreachableError, untilConnected, type RegistryLease } from '../connection/connection.js';
import { whileConnected } from '../documents/follow-document.js';
import type { SavedDocument } from './saved-document.js';

/**
 * Waits for the first `reads` of documents that a start cannot do without. If the store is out of
 * reach, it goes on at once where all are `saved`, and otherwise rejects after `connectTimeoutMs`.
 */
export async function readOrUseSaved(
  lease: RegistryLease,
  reads: Promise<unknown>,
  saved: readonly SavedDocument<unknown>[],
  title: string,
): Promise<void> {
  const { store, snapshotDir, connectTimeoutMs } = lease;
  const deadline = performance.now() + connectTimeoutMs;
  for (;;) {
    const read = whileConnected(store, reads);
    if ((await within(store.sessionTimeoutMs, read)) && (await read)) return;
    if (store.state !== 'closed' && saved.every(({ exists }) => exists)) {
      for (const document of saved) document.announce();
      return;
    }
    const leftMs = deadline - performance.now();
    if (leftMs > 0 && (await untilConnected(store, leftMs))) continue;
    const more = snapshotDir ? ` ${snapshotDir} has no usable snapshot of ${title}.` : '';
    throw unreachableError(lease, more);
  }
}
