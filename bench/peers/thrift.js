// Apache's library for Node: one pipelined connection, or generic-pool with a call on each.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createPool } from 'generic-pool';
import thrift from 'thrift';
import { handlersFor, makeUsers } from '../work.js';

const load = (generated, file) => createRequire(`${generated}/`)(`./${file}.js`);

export function stockHandlers(generated) {
  const { User } = load(generated, 'bench_types');
  return handlersFor(makeUsers((value) => new thrift.Int64(value)).map((user) => new User(user)));
}

const protocolOf = (name) => (name === 'json' ? thrift.TJSONProtocol : thrift.TBinaryProtocol);

export async function serve({ generated, protocol, http }) {
  const options = { transport: thrift.TFramedTransport, protocol: protocolOf(protocol) };
  const [processor, handler] = [load(generated, 'Bench'), stockHandlers(generated)];
  const server = http
    ? thrift.createWebServer({ services: { '/': { processor, handler } } })
    : thrift.createServer(processor, handler, options);
  server.on('connection', (socket) => socket.setNoDelay(true)).on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

export function connect({ generated, port, pooled, unframed, protocol, http }) {
  if (http) {
    // Node's global agent keeps its connections alive.
    const connection = thrift.createHttpConnection('127.0.0.1', port, { path: '/' });
    return thrift.createHttpClient(load(generated, 'Bench'), connection);
  }
  const transport = unframed ? thrift.TBufferedTransport : thrift.TFramedTransport;
  const create = async () => {
    const connection = thrift.createConnection('127.0.0.1', port, {
      transport,
      protocol: protocolOf(protocol),
    });
    await once(connection, 'connect');
    return thrift.createClient(load(generated, 'Bench'), connection);
  };
  if (!pooled) return create();
  const pool = createPool({ create, destroy: async () => {} }, { max: 64 });
  const method = (name) => (argument) => pool.use((client) => client[name](argument));
  return { getUser: method('getUser'), listUsers: method('listUsers'), echo: method('echo') };
}
