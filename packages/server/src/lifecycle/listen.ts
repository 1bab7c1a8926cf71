import { once } from 'node:events';
import { lstat, unlink } from 'node:fs/promises';
import { connect, createServer, type Server, type Socket } from 'node:net';
import type { Logger } from '#interface';
import { errorText } from '#support';

/** A port, or the path of a Unix socket. */
export type ListenPlace =
  | { readonly host: string | undefined; readonly port: number; readonly exclusive?: boolean }
  | { readonly path: string };

const PORT_ADVICE: Partial<Record<string, string>> = {
  EADDRINUSE: 'the port is in use. Stop what holds it, or choose another; 0 takes any free one',
  EACCES: 'this user may not use that port. Choose one above 1023',
  EADDRNOTAVAIL: 'this machine has no such address. To give clients another, use "advertise"',
};

const PATH_ADVICE: Partial<Record<string, string>> = {
  EADDRINUSE: 'a server listens there, or it is a file of another kind',
  EACCES: 'its folder is missing, or this user may not write there',
};

/** Node's 511 drops connections when a whole fleet of clients turns to a new server at once. */
const BACKLOG = 4096;

export async function listen(
  place: ListenPlace,
  accept: (socket: Socket) => void,
  logger: Logger,
): Promise<Server> {
  const server = createServer({ pauseOnConnect: true, noDelay: true }, accept);
  try {
    if ('path' in place) await removeIfStale(place.path);
    await once(server.listen({ ...place, backlog: BACKLOG }), 'listening');
  } catch (cause) {
    const { code = '' } = cause as NodeJS.ErrnoException;
    const [where, advice] =
      'path' in place
        ? [place.path, PATH_ADVICE[code]]
        : [`port ${place.port} of ${place.host ?? 'all interfaces'}`, PORT_ADVICE[code]];
    const why = advice ? `${advice} (${code})` : errorText(cause);
    throw Object.assign(new Error(`Cannot listen on ${where}: ${why}.`, { cause }), { code });
  }
  return server.on('error', (error) => logger.error(`Cannot accept: ${errorText(error)}`));
}

/** A killed server leaves its socket's file behind, which would keep the next from starting. */
async function removeIfStale(path: string): Promise<void> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isSocket()) return;
  const probe = connect({ path });
  try {
    await once(probe, 'connect');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ECONNREFUSED') await unlink(path);
  } finally {
    probe.destroy();
  }
}
