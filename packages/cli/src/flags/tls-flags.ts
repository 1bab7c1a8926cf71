import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import type { Command } from 'commander';

export interface TlsFlags {
  readonly tls?: boolean;
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

/** For commands that connect to services. */
export function addTlsOptions(command: Command): Command {
  return command
    .option('--tls', 'connect to services with TLS')
    .option('--ca <file>', 'the certificates to trust, as PEM; implies --tls')
    .option('--cert <file>', 'our certificate, for mutual TLS; implies --tls')
    .option('--key <file>', 'the private key of --cert');
}

export function tlsOf({ tls, ca, cert, key }: TlsFlags): ConnectionOptions | undefined {
  if (!(tls ?? ca ?? cert ?? key)) return undefined;
  const read = (file: string | undefined): Buffer | undefined =>
    file === undefined ? undefined : readFileSync(file);
  return { ca: read(ca), cert: read(cert), key: read(key) };
}
