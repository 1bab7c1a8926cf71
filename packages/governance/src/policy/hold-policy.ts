import type { Logger } from '#interface';
import { Backoff, errorText, Timer } from '#support';
import {
  fieldsOf,
  followDocument,
  isStoreError,
  SavedDocument,
  valueOf,
  type Fields,
  type RegistryLease,
  type StoreNode,
  type Watch,
} from '#store';
import { editPolicy } from './edit-policy.js';
import type { PolicyDocument } from './stored-policy.js';

export interface HeldPolicy<T> extends Watch {
  /** The policy that the store has or had, or `undefined` while it has shown us none. */
  readonly value: T | undefined;
  /** Its `value` is in force in place of an `undefined` one. */
  readonly saved: SavedDocument<T>;
}

function hasKey({ key }: PolicyDocument<unknown>, policy: unknown): boolean {
  if (!key) return false;
  const held = (policy as Fields | undefined)?.[key.field] ?? key.lifted;
  return JSON.stringify(held) !== JSON.stringify(key.lifted);
}

/** `stored`, with what only an explicit edit may take away put back from `held`. */
function withHeld(
  document: PolicyDocument<unknown>,
  stored: Fields | undefined,
  held: Fields | undefined,
): Fields | undefined {
  if (!stored) return held;
  const { key } = document;
  if (!key || stored[key.field] !== undefined || !hasKey(document, held)) return stored;
  return { keyMode: held?.keyMode, ...stored, [key.field]: held?.[key.field] };
}

/**
 * Follows the policy that a server or client obeys. A reset writes an empty policy, so a node that
 * vanishes, or loses its key without saying so, is an accident: the policy stays in force and,
 * with `restore`, is written back for the processes that start later. One from disk is not: it may
 * be old, and would restore a revoked key.
 */
export function holdPolicy<T>(
  lease: RegistryLease,
  document: PolicyDocument<T>,
  { restore, logger }: { readonly restore: boolean; readonly logger: Logger },
  onChange: () => void,
): HeldPolicy<T> {
  const { store } = lease;
  const saved = new SavedDocument(lease, document, logger);
  let held: Fields | undefined;
  let value: T | undefined;
  let retry: Timer | undefined;
  let closed = false;
  const backoff = new Backoff(200, 5000);

  const repaired = (node: StoreNode | undefined): Fields | undefined => {
    const stored = node && fieldsOf(document, node);
    const fields = withHeld(document, stored, held);
    return closed || fields === stored ? undefined : fields;
  };
  const writeBack = (): void => {
    editPolicy(store, document, repaired).catch((error: unknown) => {
      if (closed || isStoreError(error, 'CLOSED')) return;
      if (isStoreError(error, 'DISCONNECTED')) {
        retry?.stop();
        retry = new Timer(writeBack, backoff.next()).unref();
      } else {
        logger.warn(`Could not write back ${document.title}: ${errorText(error)}`);
      }
    });
  };

  const watch = followDocument(
    store,
    document,
    ({ fields }) => {
      held = withHeld(document, fields, held);
      value = held && valueOf(document, held);
      if (held && hasKey(document, saved.value) && held[document.key!.field] === undefined) {
        logger.warn(
          `The saved key is no longer in force: it yields to ${document.title}, which has none. Set the key again.`,
        );
      }
      saved.follow(held);
      onChange();
      if (held === fields || !restore) return;
      logger.warn(
        `The registry has lost ${fields ? 'the key in ' : ''}${document.title}. It stays in force and is written back. To lift it, use: ${document.reset}`,
      );
      writeBack();
    },
    logger,
  );
  return {
    get value() {
      return value;
    },
    saved,
    ready: watch.ready.then(() => saved.written),
    close() {
      closed = true;
      retry?.stop();
      watch.close();
    },
  };
}
