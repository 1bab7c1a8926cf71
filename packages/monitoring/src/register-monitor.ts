import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { checkOptions, strictOptions } from '#support';
import {
  accessRules,
  acquireRegistry,
  keepNode,
  NODE_FORMAT,
  paths,
  type AccessOptions,
} from '#store';

export interface MonitorOptions extends AccessOptions {
  /** Where servers and clients POST their reports. */
  readonly url: string;
  /** What they send as `Authorization: Bearer`. Refuse any report without it. */
  readonly token: string;
}

export interface MonitorRegistration extends AsyncDisposable {
  close(): Promise<void>;
}

const rules = strictOptions({
  ...accessRules,
  url: z.url({ protocol: /^https?$/, error: 'expected an http or https URL' }),
  token: z.string().regex(/^[\x21-\x7e]{16,256}$/, 'expected 16 to 256 visible ASCII characters'),
});

/** Lists a monitor until it is closed or its process ends. Every server and client reports to it. */
export async function registerMonitor(options: MonitorOptions): Promise<MonitorRegistration> {
  const { registry, logger, url, token } = checkOptions('registerMonitor', rules, options);
  const lease = await acquireRegistry(registry, { logger });
  const path = paths.monitor(randomBytes(8).toString('hex'));
  const data = JSON.stringify({ format: NODE_FORMAT, url, token });
  try {
    const node = await keepNode(lease, { path, data, secret: true }, logger);
    const close = (): Promise<void> => node.close().then(() => lease.release());
    return { close, [Symbol.asyncDispose]: close };
  } catch (error) {
    await lease.release();
    throw error;
  }
}
