import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { isLoopback } from '#support';
import { refuse } from './failures.js';
import type { Parts } from './parts.js';

/**
 * A stranger's page can point its own name at 127.0.0.1, and so become the console's origin (DNS
 * rebinding). Its requests still carry that name. An IP address cannot be rebound.
 */
export function checkHost({ settings, listening, monitor }: Parts): MiddlewareHandler {
  const applies = isLoopback(listening.address) || settings.allowHosts.length > 0;
  const names = ['localhost', settings.host, monitor.url.hostname, ...settings.allowHosts];
  const allowed = new Set(names.map((name) => name.toLowerCase()));
  return (c, next) => {
    const name = new URL(c.req.url).hostname.replace(/^\[|\]$/g, '');
    if (!applies || isIP(name) || allowed.has(name)) return next();
    return refuse(403, `This console is not "${name}". To allow the name: --allow-host ${name}`);
  };
}
