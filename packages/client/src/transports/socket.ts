import { connect as connectPlain, isIP, type OnReadOpts, type Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { socketPathOf, type HostPort } from '#support';

/** Notices a host that vanished while its connection was idle. */
const KEEP_ALIVE_MS = 30_000;

/** Without `onread`, the socket is read as a stream. */
export function openSocket(
  { host, port }: HostPort,
  tls: ConnectionOptions | undefined,
  onOpen: () => void,
  onread?: OnReadOpts,
): Socket {
  const path = socketPathOf({ host });
  const place = path === undefined ? { host, port } : { path };
  const target = { ...place, onread };
  const servername = path !== undefined || isIP(host) ? undefined : host;
  const socket = tls
    ? connectTls({ servername, ...tls, ...target }, onOpen)
    : connectPlain(target, onOpen);
  return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
}
