import type { Logger } from '#interface';
import { paths, type RegistryLease, type Store } from '#store';
import type { LayoutOption } from '../layouts/layout-option.js';
import { InstanceList, type InstanceListener } from './instance-list.js';

interface SharedList {
  readonly layout: LayoutOption | undefined;
  readonly list: InstanceList;
}

/** By store and path. One folder may be read in more than one layout. */
const sharedLists = new WeakMap<Store, Map<string, SharedList[]>>();

/**
 * Calls `listener` with a service's instances, now and after each change. It resolves after the
 * first call, which comes from a snapshot if the store is unreachable. An unchanged instance keeps
 * its identity. All watchers of one folder on one connection share the reads.
 */
export async function watchInstances(
  lease: RegistryLease,
  query: { group: string; service: string; layout?: LayoutOption | undefined },
  listener: InstanceListener,
  logger: Logger,
): Promise<{ close(): void }> {
  const { layout } = query;
  if (layout?.kind === 'node-name' && layout.port === undefined) {
    throw new TypeError(
      'The nodes of the layout "node-name" carry no port. Give the one that its servers use: ' +
        `{ kind: 'node-name', path: '${layout.path}', port: 7911 }`,
    );
  }
  const path = layout?.path ?? paths.providers(query.group, query.service);
  const lists = sharedLists.get(lease.store) ?? new Map<string, SharedList[]>();
  sharedLists.set(lease.store, lists);
  const siblings = lists.get(path) ?? [];
  lists.set(path, siblings);
  let shared = siblings.find((other) =>
    (['kind', 'port', 'endpoint'] as const).every((key) => other.layout?.[key] === layout?.[key]),
  );
  if (!shared) {
    shared = { layout, list: new InstanceList(lease, path, layout, logger) };
    siblings.push(shared);
  }

  const { list } = shared;
  let state: 'waiting' | 'listening' = 'waiting';
  const own: InstanceListener = (instances) => state === 'listening' && listener(instances);
  const close = (): void => {
    if (!list.listeners.delete(own) || list.listeners.size > 0) return;
    list.close();
    siblings.splice(siblings.indexOf(shared), 1);
    if (siblings.length === 0) lists.delete(path);
  };
  list.listeners.add(own);
  try {
    await list.ready;
    state = 'listening';
    // As if this watcher had been there to see them vanish.
    const unlisted = list.unlisted();
    if (unlisted.length > 0) listener(unlisted);
    listener(list.instances!);
  } catch (error) {
    close();
    throw error;
  }
  return { close };
}
