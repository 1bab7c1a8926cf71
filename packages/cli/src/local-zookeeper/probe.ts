import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export const LOOPBACK = '127.0.0.1';

/** A server that is starting can accept a connection and never answer it. */
const ANSWER_TIMEOUT_MS = 1000;

/** `standalone`, `leader` or `follower`; `undefined` if no ZooKeeper serves clients on the port. */
export async function servingMode(port: number): Promise<string | undefined> {
  const socket = connect({ host: LOOPBACK, port, timeout: ANSWER_TIMEOUT_MS });
  socket.on('timeout', () => socket.destroy()).write('srvr');
  const answer = await text(socket).catch(() => '');
  return /^Mode: (\w+)/m.exec(answer)?.[1];
}

/** Resolves to `port`, or for 0 to any free one, and rejects if it cannot be listened on. */
export async function checkPortIsFree(port: number): Promise<number> {
  const server = createServer().listen(port, LOOPBACK);
  await once(server, 'listening');
  const address = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return address.port;
}
