import { z } from 'zod';
import { readJson } from '#store';
import { hostField, portField } from './endpoint.js';
import type { Layout } from './layout.js';

const member = z.object({
  serviceEndpoint: z.object({ host: hostField, port: portField }),
  status: z.string().trim(),
});

/** The server sets of Finagle, Aurora and Armeria. */
export const serversetLayout: Layout = {
  transport: 'framed',

  read({ name, data }) {
    if (name.startsWith('vector_')) return undefined; // Finagle's table of weights.
    const { serviceEndpoint, status } = readJson(member, data);
    if (status !== 'ALIVE') throw new Error(`its status is ${JSON.stringify(status)}`);
    return serviceEndpoint;
  },

  write({ host, port }) {
    const data = { serviceEndpoint: { host, port }, additionalEndpoints: {}, status: 'ALIVE' };
    return { name: 'member_', data: JSON.stringify(data), sequential: true };
  },
};
