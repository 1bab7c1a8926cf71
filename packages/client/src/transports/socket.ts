import { connect as connectPlain, isIP, type OnReadOpts, type Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { socketPathOf, type HostPort } from '#support';

/** Notices a host that vanished while its connection was idle. */
const KEEP_ALIVE_MS = 30_000;

/** Every connection reads into this, which saves an allocation and a stream event for each read. */
let readBuffer: Buffer | undefined;

type OnRead = (buffer: Buffer, length: number) => void;

function directReads(onRead: OnRead): OnReadOpts {
  const buffer = (readBuffer ??= Buffer.allocUnsafeSlow(256 * 1024));
  const callback = (length: number): boolean => {
    onRead(buffer, length);
    return true;
  };
  return { buffer, callback };
}

/** `onRead` must be done with the bytes when it returns. Without it, the socket is read as a stream. */
export function openSocket(
  { host, port }: HostPort,
  tls: ConnectionOptions | undefined,
  onOpen: () => void,
  onRead?: OnRead,
): Socket {
  const path = socketPathOf({ host });
  const place = path === undefined ? { host, port } : { path };
  const target = { ...place, onread: onRead && directReads(onRead) };
  const servername = path !== undefined || isIP(host) ? undefined : host;
  const socket = tls
    ? connectTls({ servername, ...tls, ...target }, onOpen)
    : connectPlain(target, onOpen);
  return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
}
