import { createSecureContext, type TlsOptions } from 'node:tls';
import { errorText } from '#support';

/**
 * The options in force with `given` laid over them, so that a renewed certificate does not switch
 * off mutual TLS. Throws if no handshake could succeed with the result.
 */
export function renewedTls(current: TlsOptions | undefined, given: TlsOptions): TlsOptions {
  if (current === undefined) {
    throw new Error('setTls: the server was started without "tls", so its clients use none.');
  }
  if (typeof given !== 'object' || given === null) {
    throw new TypeError('setTls takes the options of tls.createServer, such as "key" and "cert".');
  }
  const replaced = given.pfx
    ? { key: undefined, cert: undefined }
    : given.cert && { pfx: undefined };
  const defined = Object.entries(given).filter(([, value]) => value !== undefined);
  const renewed = { ...current, ...replaced, ...Object.fromEntries(defined) };
  try {
    // A file that is read while it is being replaced can be empty, which OpenSSL takes for none.
    const empty = defined.find(([name, value]) => IDENTITY.includes(name) && isEmpty(value));
    if (empty) throw new Error(`"${empty[0]}" is empty`);
    if (!renewed.key !== !renewed.cert) throw new Error('"key" and "cert" go together');
    createSecureContext(renewed);
  } catch (cause) {
    throw new TypeError(`setTls: ${errorText(cause)}. The old options stay in force.`, { cause });
  }
  return renewed;
}

const IDENTITY = ['key', 'cert', 'pfx'];

function isEmpty(value: unknown): boolean {
  return value === null || (value as { length?: number }).length === 0;
}
