import { formatHostPort, parseHostPort, type HostPort } from '#support';
import { pathProblem } from '../tree/limits.js';

export interface Ensemble {
  readonly servers: readonly HostPort[];
  /** Empty, or a path that is put before every other. */
  readonly chroot: string;
  /** The same for every spelling of one ensemble. */
  readonly address: string;
}

/** Reads `host[:port],host[:port]/chroot`, with any spaces, repeats and trailing separators. */
export function parseConnectString(text: string): Ensemble {
  if (text.includes('://')) throw new Error('leave out the scheme, as in zk1:2181,zk2:2181/prod');
  const slash = text.includes('/') ? text.indexOf('/') : text.length;
  const chroot = text.slice(slash).trim().replace(/\/$/, '');
  const problem = chroot === '' ? undefined : pathProblem(chroot);
  if (problem !== undefined) throw new Error(`its chroot is not a path: ${problem}`);
  if (/,[^/]*:\d/.test(chroot)) {
    throw new Error('write the chroot once, after the last server, as in zk1:2181,zk2:2181/prod');
  }

  const servers = new Map<string, HostPort>();
  for (const item of text.slice(0, slash).toLowerCase().split(',')) {
    if (item.trim() === '') continue;
    // The resolver would take a bare port for an IP address written as one number.
    if (/^\d+$/.test(item.trim()))
      throw new Error(`"${item.trim()}" lacks a host: write host:port`);
    const server = parseHostPort(item, 2181);
    servers.set(formatHostPort(server), server);
  }
  if (servers.size === 0) throw new Error('it names no server');
  const address = [...servers.keys()].sort().join(',') + chroot;
  return { servers: [...servers.values()], chroot, address };
}
