import type { MethodSchema, Service } from '#interface';
import { methodCodec, type MethodCodec } from '#wire';
import type { Reporter } from '#monitoring';
import type { ClientSettings } from '../options.js';

/** All that a call of one method needs, worked out once for each client. */
export class MethodPlan {
  readonly schema: MethodSchema;
  readonly codec: MethodCodec;
  readonly oneway: boolean;
  readonly idempotent: boolean;
  /** The message's name as UTF-8, without and with the service's. */
  readonly plainName: Uint8Array;
  readonly multiplexedName: Uint8Array;
  /** Made when a monitor first listens. */
  meter: ReturnType<Reporter['meter']> | undefined = undefined;

  constructor(service: Service, schema: MethodSchema, settings: ClientSettings) {
    const { multiplexed, idempotent } = settings;
    const { name, key = name } = schema;
    const prefix = typeof multiplexed === 'string' ? multiplexed : settings.name;
    this.schema = schema;
    this.codec = methodCodec(service, schema, settings.protocol);
    this.oneway = schema.oneway === true;
    this.idempotent =
      schema.idempotent === true || idempotent.includes(name) || idempotent.includes(key);
    this.plainName = Buffer.from(name);
    this.multiplexedName = Buffer.from(`${prefix}:${name}`);
  }
}
