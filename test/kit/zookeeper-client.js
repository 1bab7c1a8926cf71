import { once } from 'node:events';
import { promisify } from 'node:util';
import zookeeper from 'node-zookeeper-client';
import { defer } from './clean-up.js';

const { CreateMode, Exception } = zookeeper;

/**
 * A plain session, to see and change nodes without the code under test. It does not survive
 * faults: close it before its server stops.
 */
export async function connectPlainClient(address) {
  const client = zookeeper.createClient(address, { sessionTimeout: 20_000 });
  client.connect();
  await once(client, 'connected');
  const call = (method, ...args) => promisify(client[method]).call(client, ...args);
  const orUndefined = (error) => {
    if (error.code !== Exception.NO_NODE) throw error;
  };
  let closed;
  const plain = {
    /** The sorted names, or `undefined` if there is no such node. */
    children: async (path) => (await call('getChildren', path).catch(orUndefined))?.sort(),
    /** The data as text, or `undefined` if there is no such node. */
    get: (path) => call('getData', path).then((data) => String(data ?? ''), orUndefined),
    set: (path, data) => call('setData', path, Buffer.from(data)),
    /** Creates the parents too, and resolves to the path. */
    async create(path, data = '', { ephemeral = false, sequential = false } = {}) {
      const parent = path.slice(0, path.lastIndexOf('/'));
      if (parent) await call('mkdirp', parent);
      const mode = `${ephemeral ? 'EPHEMERAL' : 'PERSISTENT'}${sequential ? '_SEQUENTIAL' : ''}`;
      return call('create', path, Buffer.from(data), CreateMode[mode]);
    },
    delete: (path) => call('remove', path),
    close() {
      if (closed) return closed;
      const connected = client.getState() === zookeeper.State.SYNC_CONNECTED;
      closed = connected ? once(client, 'disconnected') : Promise.resolve();
      client.close();
      return closed;
    },
  };
  defer(plain.close);
  return plain;
}
