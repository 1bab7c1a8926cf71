import type { MethodSchema, Service } from '#interface';
import { methodCodec, type MethodCodec } from '#wire';
import type { Reporter } from '#monitoring';
import type { ClientSettings } from '../options/client-options.js';
import type { OutgoingMethod } from '../transports/transport.js';
import { Breaker } from './breaker.js';
import { HedgeDelay } from './hedge-delay.js';

/** All that a call of one method needs, worked out once for each client. */
export class MethodPlan implements OutgoingMethod {
  readonly name: string;
  /** Its place among the service's methods. */
  readonly index: number;
  readonly codec: MethodCodec;
  readonly oneway: boolean;
  readonly nullable: boolean;
  readonly idempotent: boolean;
  /** Applies where neither the call nor stored policy gives one. */
  readonly timeoutMs: number;
  readonly plainName: Uint8Array;
  readonly multiplexedName: Uint8Array;
  /** Each is absent where its option is off. */
  readonly hedgeDelay: HedgeDelay | undefined;
  readonly breaker: Breaker | undefined;
  /** Made when a monitor first listens. */
  meter: ReturnType<Reporter['meter']> | undefined = undefined;

  constructor(service: Service, schema: MethodSchema, settings: ClientSettings) {
    const { multiplexed, idempotent, methods } = settings;
    const { name, key = name } = schema;
    const prefix = typeof multiplexed === 'string' ? multiplexed : settings.name;
    const own = methods.get(name) ?? methods.get(key) ?? {};
    this.name = name;
    this.index = service.schema.methods.indexOf(schema);
    this.codec = methodCodec(service, schema, settings.protocol);
    this.oneway = schema.oneway === true;
    this.nullable = own.nullable ?? schema.nullable === true;
    this.idempotent =
      own.idempotent ??
      (schema.idempotent === true || idempotent.includes(name) || idempotent.includes(key));
    this.timeoutMs = own.timeoutMs ?? settings.timeoutMs;
    this.plainName = Buffer.from(name);
    this.multiplexedName = Buffer.from(`${prefix}:${name}`);
    const hedged = (own.hedge ?? settings.hedge) && this.idempotent && !this.oneway;
    this.hedgeDelay = hedged ? new HedgeDelay() : undefined;
    this.breaker = settings.breaker && !this.oneway ? new Breaker() : undefined;
  }
}
