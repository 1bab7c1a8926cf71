import { z } from 'zod';
import { nodeName, readJson } from '#store';
import { hostField, labelsField, portField } from './endpoint.js';
import type { Layout } from './layout.js';

const serviceInstance = z.object({
  address: hostField,
  port: portField.nullish(),
  sslPort: portField.nullish(),
  enabled: z.boolean().nullish(),
  // The payload is whatever the application chose. Spring Cloud's has metadata.
  payload: z.object({ metadata: labelsField }).optional().catch(undefined),
});

/** `{scheme}://{address}:{port}`, from which Spring Cloud makes an instance's URI. */
function uriSpec(host: string, tls: boolean): object {
  const [open, close] = host.includes(':') ? ['://[', ']:'] : ['://', ':'];
  const parts = ['scheme', open, 'address', close, tls ? 'ssl-port' : 'port'];
  return { parts: parts.map((value, index) => ({ value, variable: index % 2 === 0 })) };
}

/** Curator's ServiceDiscovery, which Spring Cloud Zookeeper uses too. */
export const curatorLayout: Layout = {
  read({ data }) {
    const { address, port, sslPort, enabled, payload } = readJson(serviceInstance, data);
    const metadata = payload?.metadata;
    const status = metadata?.instance_status?.trim() || 'UP';
    if (enabled === false) throw new Error('it is disabled');
    if (status.toUpperCase() !== 'UP') throw new Error(`its status is ${JSON.stringify(status)}`);
    const instance = { host: address, ...(metadata && { metadata }) };
    if (port != null) return { ...instance, port };
    if (sslPort != null) return { ...instance, port: sslPort, tls: true };
    throw new Error('it has neither "port" nor "sslPort"');
  },

  write({ id, host, port, tls, startedAt }, { path }) {
    const data = JSON.stringify({
      name: nodeName(path),
      id,
      address: host,
      port: tls ? null : port,
      sslPort: tls ? port : null,
      payload: null, // The one value that every reader accepts, whatever its payload class.
      registrationTimeUTC: startedAt,
      serviceType: 'DYNAMIC',
      uriSpec: uriSpec(host, tls),
    });
    return { name: id, data };
  },
};
