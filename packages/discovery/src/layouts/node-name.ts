import { createHash } from 'node:crypto';
import { parseHostPort } from '#support';
import type { Layout } from './layout.js';

/** Empty nodes called `<nanoTime>-<ip>`. Everyone knows the port beforehand. */
export const nodeNameLayout: Layout = {
  read({ name }, { port }) {
    // Java's nanoTime can be negative, and a host name can have dashes of its own.
    const host = /^\s*-?\d+-(.+)$/s.exec(name)?.[1];
    if (host === undefined) throw new Error('its name is not <number>-<host>');
    return parseHostPort(host, port);
  },

  write({ id, host, port, fixedPort, startedAt }, folder) {
    if (!fixedPort) {
      throw new Error('these nodes carry no port, so give the server the "port" its clients use.');
    }
    if (folder.port !== undefined && folder.port !== port) {
      throw new Error(`its clients use port ${folder.port}, but the server is at port ${port}.`);
    }
    if (host.includes('-')) {
      throw new Error(`Java clients split the name on "-", so advertise an IP, not "${host}".`);
    }
    // The start in ns, whose last digits keep apart the servers that started in the same ms.
    const nanos = createHash('sha256').update(id).digest().readUInt32BE() % 1_000_000;
    return { name: `${Math.trunc(startedAt)}${String(nanos).padStart(6, '0')}-${host}`, data: '' };
  },
};
