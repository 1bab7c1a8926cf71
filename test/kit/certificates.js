import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './child.js';
import { tempDir } from './temp-dir.js';

/** A self-signed `{ key, cert }` for 127.0.0.1. The certificate is its own `ca`. */
export async function selfSigned(commonName) {
  const folder = tempDir();
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=${commonName} -addext subjectAltName=IP:127.0.0.1`;
  await run('openssl', [...args.split(' '), '-keyout', key, '-out', cert], { check: true });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}
