import {
  editDocument,
  parseFields,
  readDocument,
  type Document,
  type EditOptions,
  type Fields,
  type Revised,
  type Store,
  type StoreNode,
} from '#store';
import type { PolicyDocument, StoredRouting } from './stored-policy.js';

/**
 * Edits a policy, and then the public copy of its routing, which is all that a consumer without
 * the registry's `auth` can read.
 */
export async function editPolicy<T>(
  store: Store,
  document: Document<T> & Pick<PolicyDocument<T>, 'routing'>,
  edit: (node: StoreNode | undefined) => Fields | undefined,
  options?: EditOptions,
): Promise<Revised<T> | undefined> {
  const result = await editDocument(store, document, edit, options);
  if (result && document.routing) {
    await editDocument(store, document.routing, async (node) => {
      // Read after the copy, and written even when equal: of two editors, the one that writes the
      // copy last has then seen the last policy.
      const { value } = await readDocument(store, document);
      const { split, instances } = (value ?? {}) as StoredRouting;
      return { ...(node && parseFields(node.data)), split, instances };
    });
  }
  return result;
}
