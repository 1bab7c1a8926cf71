import { errorText } from '#support';
import { parseConnectString, type Ensemble } from '../zookeeper/connect-string.js';

export type RegistryAddress =
  | { readonly kind: 'memory'; readonly address: string; readonly name: string }
  | { readonly kind: 'zookeeper'; readonly address: string; readonly ensemble: Ensemble };

/** Reads an address. Without one it is `THRIFTKEEPER_REGISTRY`, then ZooKeeper on this machine. */
export function parseRegistryAddress(given: string | undefined): RegistryAddress {
  const text = given?.trim() ?? (process.env.THRIFTKEEPER_REGISTRY?.trim() || '127.0.0.1:2181');
  if (text.startsWith('memory:')) {
    const name = text.slice('memory:'.length).trim();
    return { kind: 'memory', address: `memory:${name}`, name };
  }
  try {
    if (text === 'memory') throw new Error('the embedded store is written memory:NAME');
    const ensemble = parseConnectString(text);
    return { kind: 'zookeeper', address: ensemble.address, ensemble };
  } catch (error) {
    const source = given === undefined ? ' in THRIFTKEEPER_REGISTRY' : '';
    const why = errorText(error).replace(/\.$/, '');
    throw new TypeError(`"${text}"${source} is not a registry's address: ${why}.`, {
      cause: error,
    });
  }
}
