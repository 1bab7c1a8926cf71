/** The processes that the catalogue lists, as read from their nodes. */
import { z } from 'zod';
import { formatHostPort } from '#support';
import { readJson } from '#store';
import { readProvider } from '../records/provider-node.js';

interface Member {
  readonly group: string;
  readonly service: string;
  readonly app: string;
  /** Differs for each start of a server, and for each client. */
  readonly id: string;
  readonly zone?: string;
  /** In ms on the scale of `Date.now()`. */
  readonly startedAt?: number;
}

/** One instance of a service. */
export interface Provider extends Member {
  readonly role: 'provider';
  /** `host:port`. */
  readonly address: string;
  readonly version?: string;
  /** As registered. The service's policy can replace it. */
  readonly weight: number;
  readonly workers: number;
  readonly tls: boolean;
  readonly methods: readonly string[];
  readonly metadata: Readonly<Record<string, string>>;
}

/** One client of a service. */
export interface Consumer extends Member {
  readonly role: 'consumer';
  readonly host?: string;
  readonly pid?: number;
  /** The semver range in its options. Its reference policy can replace it. */
  readonly version?: string;
}

type Place = Pick<Member, 'group' | 'service'>;

const methodsRule = z.object({ methods: z.array(z.string()).default([]) });
const consumerRule = z.object({
  id: z.string(),
  app: z.string(),
  zone: z.string().optional(),
  version: z.string().optional(),
  host: z.string().optional(),
  pid: z.int().optional(),
  startedAt: z.number().optional(),
});

export function providerIn(place: Place, name: string, data: Uint8Array): Provider {
  const instance = readProvider(data);
  const { id = name, app = '', zone, version, weight, startedAt } = instance;
  const { workers = 1, tls = false, metadata = {} } = instance;
  const { methods } = readJson(methodsRule, data);
  const address = formatHostPort(instance);
  const facts = { zone, version, weight, workers, tls, startedAt, methods, metadata };
  return { role: 'provider', ...place, app, id, address, ...facts };
}

export function consumerIn(place: Place, _name: string, data: Uint8Array): Consumer {
  return { role: 'consumer', ...place, ...readJson(consumerRule, data) };
}
