import { randomUUID } from 'node:crypto';
import { connectRegistry } from 'thriftkeeper/registry';
import { MemoryStore } from '../../store/dist/internal.js';
import { defer, recordingLogger } from '../../../test/kit/index.js';

/** An empty tree. Each call of the result gives a session on it: `{ store, registry, logger }`. */
export function newTree() {
  const name = randomUUID();
  return async (options) => {
    const [store, logger] = [new MemoryStore(name, options), recordingLogger()];
    const registry = await connectRegistry(store, { logger });
    defer(() => registry.close());
    return { store, registry, logger };
  };
}
