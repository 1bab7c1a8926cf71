import { connect as connectPlain, isIP, type Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import type { HostPort } from '#support';

/** Notices a host that vanished while its connection was idle. */
const KEEP_ALIVE_MS = 30_000;

/** Every connection reads into this, which saves an allocation and a stream event for each read. */
let readBuffer: Buffer | undefined;

/** `onRead` must be done with the bytes when it returns. */
export function openSocket(
  { host, port }: HostPort,
  tls: ConnectionOptions | undefined,
  onOpen: () => void,
  onRead: (buffer: Buffer, length: number) => void,
): Socket {
  const buffer = (readBuffer ??= Buffer.allocUnsafeSlow(256 * 1024));
  const callback = (length: number): boolean => {
    onRead(buffer, length);
    return true;
  };
  const target = { host, port, onread: { buffer, callback } };
  const socket = tls
    ? connectTls({ servername: isIP(host) ? undefined : host, ...tls, ...target }, onOpen)
    : connectPlain(target, onOpen);
  return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
}
