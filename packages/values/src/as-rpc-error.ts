import { RpcError, type Executed } from '#interface';
import { WireError } from '#wire';

/**
 * The public form of a failure to convert a value called `name`. `executed` is `'no'` for input,
 * which `httpStatusOf` then blames on whoever sent it.
 */
export function asRpcError(thrown: unknown, name: string, executed: Executed): RpcError {
  const { code, message, cause } = WireError.at(name, thrown);
  return new RpcError(code, message, { executed, cause });
}
