import { formatHostPort, parseHostPort, type HostPort } from '#support';
import type { Layout } from './layout.js';

/** No host name is longer, and it keeps junk from filling the log. */
const MAX_ADDRESS_BYTES = 512;

/** Sequential nodes of any name, each of which holds `host:port`. */
export const addressLayout = {
  read({ data }): HostPort {
    if (data.length > MAX_ADDRESS_BYTES) throw new Error('it is too long to be host:port');
    return parseHostPort(data.toString());
  },
  write(instance: HostPort): { name: string; data: string; sequential: boolean } {
    return { name: 'node', data: formatHostPort(instance), sequential: true };
  },
} satisfies Layout;
