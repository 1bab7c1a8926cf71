import { inspect, types } from 'node:util';

/** Under Jest, Node's own errors come from another realm, and `instanceof Error` misses them. */
export function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value) || value instanceof DOMException;
}

/** One line on anything that was thrown. */
export function errorText(error: unknown): string {
  if (!isError(error)) {
    return typeof error === 'string' ? error : inspect(error, { breakLength: Infinity });
  }
  // A failed connect to a name with several addresses is an AggregateError with no message.
  const { errors } = error as Partial<AggregateError>;
  if (!error.message && Array.isArray(errors)) return errors.map(errorText).join('; ');
  return error.message || error.name;
}
