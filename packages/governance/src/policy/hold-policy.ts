import type { Logger } from '#interface';
import { Backoff, errorText } from '#support';
import {
  fieldsOf,
  followDocument,
  isStoreError,
  valueOf,
  type Fields,
  type Store,
  type StoreNode,
  type Watch,
} from '#store';
import { editPolicy } from './edit-policy.js';
import type { PolicyDocument } from './stored-policy.js';

export interface HeldPolicy<T> extends Watch {
  /** The policy in force, or `undefined` while none has ever been seen. */
  readonly value: T | undefined;
}

/** `stored`, with what only an explicit edit may take away put back from `held`. */
function withHeld(
  { key }: PolicyDocument<unknown>,
  stored: Fields | undefined,
  held: Fields | undefined,
): Fields | undefined {
  if (!stored) return held;
  if (!key || stored[key.field] !== undefined) return stored;
  const heldKey = held?.[key.field] ?? key.lifted;
  if (JSON.stringify(heldKey) === JSON.stringify(key.lifted)) return stored;
  return { keyMode: held?.keyMode, ...stored, [key.field]: heldKey };
}

/**
 * Follows the policy that a server or client obeys. A reset writes an empty policy, so a node that
 * vanishes, or loses its key without saying so, is an accident: the policy stays in force and,
 * with `restore`, is written back for the processes that start later.
 */
export function holdPolicy<T>(
  store: Store,
  document: PolicyDocument<T>,
  { restore, logger }: { readonly restore: boolean; readonly logger: Logger },
  onChange: () => void,
): HeldPolicy<T> {
  let held: Fields | undefined;
  let value: T | undefined;
  let retry: NodeJS.Timeout | undefined;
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
        clearTimeout(retry);
        retry = setTimeout(writeBack, backoff.next()).unref();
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
    ready: watch.ready,
    close() {
      closed = true;
      clearTimeout(retry);
      watch.close();
    },
  };
}
