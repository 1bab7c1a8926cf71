/** The option `admin` is two settings, `adminPort` and `adminHost`. */
import type { ServerOptions } from './options.js';

type Nested = Pick<ServerOptions, 'admin'>;

interface Flat extends Nested {
  readonly adminPort?: number;
  readonly adminHost?: string;
}

export function flattenAdmin<Options extends Nested>(options: Options): Options & Flat {
  return { ...options, adminPort: options.admin?.port, adminHost: options.admin?.host };
}

export function nestAdmin<Options extends Flat>({
  adminPort: port,
  adminHost: host,
  ...options
}: Options): Omit<Options, 'adminPort' | 'adminHost'> {
  return { ...options, admin: port === undefined ? undefined : { port, host } };
}
