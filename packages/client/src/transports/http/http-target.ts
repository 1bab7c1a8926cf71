import type { Socket } from 'node:net';
import { formatHostPort, socketPathOf, Timer } from '#support';
import { THRIFT_MEDIA_TYPE } from '#wire';
import { loginFor } from '../dialect.js';
import { openSocket } from '../socket.js';
import type { Target } from '../transport.js';

/** A target, with what every request to it has in common. */
export interface HttpTarget extends Target {
  /** Gives the `Host` header. It says `http` even with TLS, which is `connect`'s business. */
  readonly origin: string;
  readonly path: string;
  /** Names and values in turn. */
  readonly headers: readonly string[];
}

export function httpTarget(target: Target): HttpTarget {
  const { instance, settings } = target;
  const login = loginFor(instance, settings);
  const credentials = login && Buffer.from(`${login.username}:${login.password}`);
  const given = Object.entries(settings.http?.headers ?? {});
  const headers = {
    'content-type': THRIFT_MEDIA_TYPE,
    accept: THRIFT_MEDIA_TYPE,
    ...(credentials && { authorization: `Basic ${credentials.toString('base64')}` }),
    ...Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), value])),
  };
  const place = socketPathOf(instance) === undefined ? formatHostPort(instance) : 'localhost';
  return {
    ...target,
    origin: `http://${place}`,
    path: settings.http?.path ?? instance.httpPath ?? '/',
    headers: Object.entries(headers).flat(),
  };
}

/** Opens a socket within `pool.connectTimeoutMs`. `done` is called once, also if it is destroyed. */
export function connect({ instance, settings }: Target, done: (error?: Error) => void): Socket {
  const { connectTimeoutMs } = settings.pool;
  let cause = new Error('It was closed.');
  const failed = (): void => {
    timer.stop();
    done(cause);
  };
  const socket = openSocket(instance, settings.tls, () => {
    timer.stop();
    socket.off('close', failed);
    done();
  });
  const timer = new Timer(
    () => socket.destroy(new Error(`No answer within ${connectTimeoutMs} ms.`)),
    connectTimeoutMs,
  );
  return socket.on('error', (error) => (cause = error)).on('close', failed);
}

export function canConnect(target: Target, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const end = (): void => void socket.destroy();
    const socket = connect(target, (error) => {
      signal.removeEventListener('abort', end);
      end();
      resolve(error === undefined);
    });
    signal.addEventListener('abort', end);
  });
}
