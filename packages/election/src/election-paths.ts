/** An election that was joined by its `path` can be anywhere, so each candidate leaves a pointer. */
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Logger } from '#interface';
import { errorText } from '#support';
import {
  childPath,
  keepNode,
  NODE_FORMAT,
  parseFields,
  paths,
  type KeptNode,
  type RegistryLease,
  type Store,
} from '#store';
import { folderRule } from '#discovery';

const pointerRule = z.object({ name: z.string(), path: folderRule });

export type ElectionPointer = z.infer<typeof pointerRule>;

/** It never rejects. An election works without, as it must where only its own folder is writable. */
export function keepPointer(
  lease: RegistryLease,
  pointer: ElectionPointer,
  logger: Logger,
): Promise<KeptNode | undefined> {
  const path = childPath(paths.electionPaths, randomUUID());
  const data = JSON.stringify({ format: NODE_FORMAT, ...pointer });
  return keepNode(lease, { path, data }, logger).catch(
    (error: unknown) =>
      void logger.debug(`The election "${pointer.name}" is not listed: ${errorText(error)}`),
  );
}

/** One for each folder, by name. */
export async function readPointers(store: Store): Promise<ElectionPointer[]> {
  const names = (await store.children(paths.electionPaths)) ?? [];
  const nodes = await Promise.all(
    names.map((name) => store.get(childPath(paths.electionPaths, name))),
  );
  const pointers = nodes
    .flatMap((node) => pointerRule.safeParse(node && parseFields(node.data)).data ?? [])
    .sort((a, b) => a.name.localeCompare(b.name));
  return [...new Map(pointers.map((it) => [it.path, it])).values()];
}
