import { Introspection, RpcError } from '#interface';
import { didYouMean } from '#support';
import type { Gate } from '../admission/gate.js';
import { implement, type Implementation } from '../config/implement.js';
import { CallContext } from './call-context.js';

export interface Served {
  readonly implementation: Implementation;
  readonly gate: Gate;
}

/** The built-in service: reflection and health. */
export function introspection(
  services: ReadonlyMap<string, Served>,
  reflection: boolean,
  isServing: () => boolean,
): Implementation {
  const names = (): string[] => {
    if (reflection) return [...services.keys()];
    throw new RpcError('UNKNOWN_METHOD', 'Reflection is switched off on this server.');
  };
  return implement(Introspection, {
    listServices: names,
    describe(name, context) {
      const known = names();
      const served = services.get(name);
      if (served === undefined) {
        const guess = didYouMean(name, known);
        throw new RpcError('UNKNOWN_METHOD', `This server has no service of that name.${guess}`);
      }
      const refusal = served.gate.keyRefusal(CallContext.callOf(context));
      if (refusal !== undefined) throw new RpcError(refusal.code, refusal.message);
      return JSON.stringify(served.implementation.service.schema);
    },
    health: () => (isServing() ? 'SERVING' : 'NOT_SERVING'),
  });
}
