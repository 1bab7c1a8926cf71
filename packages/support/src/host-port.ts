import { isIPv6 } from 'node:net';

export interface HostPort {
  /** A name or an IP address, without brackets. */
  readonly host: string;
  readonly port: number;
}

const HOST_PORT = /^(?:\[([^\]]+)\]|([\w.-]+))(?:\s*:\s*(\d+))?$/;

/**
 * Reads `host:port` or `[ipv6]:port`, with any space around it. The port may be left out where
 * there is a `defaultPort`.
 */
export function parseHostPort(text: string, defaultPort?: number): HostPort {
  const trimmed = text.trim();
  const refuse = (why: string): Error => new Error(`"${trimmed}" is not an address: ${why}.`);
  if (isIPv6(trimmed) && defaultPort !== undefined) return { host: trimmed, port: defaultPort };
  const [, ipv6, name, digits] = HOST_PORT.exec(trimmed) ?? [];
  const host = ipv6 ?? name;
  if (host === undefined || (ipv6 !== undefined && !isIPv6(ipv6))) {
    throw refuse('write host:port, or [address]:port for IPv6');
  }
  if (digits === undefined) {
    if (defaultPort === undefined) throw refuse('it has no port');
    return { host, port: defaultPort };
  }
  const port = Number(digits);
  if (port < 1 || port > 65535) throw refuse('a port is from 1 to 65535');
  return { host, port };
}

export function formatHostPort({ host, port }: HostPort): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || /^(::ffff:)?127(\.\d+){3}$/.test(host);
}
