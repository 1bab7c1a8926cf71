import { z } from 'zod';
import { ADAPT_HANDLERS, isService, type Service } from '#interface';
import { checkOptions, strictOptions } from '#support';
import { protocols, provideCodecs } from '#wire';
import { GeneratedCodec } from './generated-codec.js';
import { generatedMethods } from './generated-methods.js';
import { adaptHandlers } from './handlers.js';
import { schemaFromIdl, schemaWithoutTypes } from './schema.js';
import type { ApacheModule, ApacheService, UntypedApi } from './service-types.js';

export interface ApacheServiceOptions {
  /**
   * The same service from `loadIdl()`. Apache's code holds no schema, so this one serves
   * reflection and the `(idempotent)` annotation. Default: none, and `describe` is refused.
   */
  readonly idl?: Service;
}

const rules = strictOptions({
  idl: z.custom<Service>(isService, 'expected a service from loadIdl()').optional(),
});

/**
 * Makes a service's module from `thrift --gen js:node` usable in `implement` and
 * `getBalancedClient`, with the values and handlers that Apache's library uses. `name` is the
 * service's name in the IDL.
 */
export function apacheService<Api extends object = UntypedApi>(
  name: string,
  module: ApacheModule<Api>,
  options: ApacheServiceOptions = {},
): ApacheService<Api> {
  if (typeof name !== 'string' || name === '') {
    throw new TypeError("apacheService: the first argument must be the service's name.");
  }
  const caller = `apacheService(${name})`;
  const { idl } = checkOptions(caller, rules, options);
  const methods = generatedMethods(caller, module);
  const service = {
    name,
    schema: idl ? schemaFromIdl(caller, idl.schema, methods) : schemaWithoutTypes(name, methods),
    exceptions: {},
    [ADAPT_HANDLERS]: (handlers: object) => adaptHandlers(name, methods.values(), handlers),
  };
  provideCodecs(
    service,
    (method, protocol) => new GeneratedCodec(methods.get(method.name)!, protocols[protocol]),
  );
  return service as Service as ApacheService<Api>;
}
