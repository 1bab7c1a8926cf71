import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import type { Logger } from '#interface';
import { errorText } from '#support';

const ADVICE: Partial<Record<string, string>> = {
  EADDRINUSE: 'the port is in use. Stop what holds it, or choose another; 0 takes any free one',
  EACCES: 'this user may not use that port. Choose one above 1023',
  EADDRNOTAVAIL: 'this machine has no such address. To give clients another, use "advertise"',
};

/** Node's 511 drops connections when a whole fleet of clients turns to a new server at once. */
const BACKLOG = 4096;

export async function listen(
  host: string | undefined,
  port: number,
  accept: (socket: Socket) => void,
  logger: Logger,
): Promise<Server> {
  const server = createServer({ pauseOnConnect: true, noDelay: true }, accept);
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), 'listening');
  } catch (cause) {
    const { code = '' } = cause as NodeJS.ErrnoException;
    const why = ADVICE[code] ? `${ADVICE[code]} (${code})` : errorText(cause);
    const message = `Cannot listen on port ${port} of ${host ?? 'all interfaces'}: ${why}.`;
    throw Object.assign(new Error(message, { cause }), { code });
  }
  return server.on('error', (error) => logger.error(`Cannot accept: ${errorText(error)}`));
}
