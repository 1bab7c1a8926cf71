import { inspect } from 'node:util';

/** One line on anything that was thrown. */
export function errorText(error: unknown): string {
  // A failed connect to a name with several addresses is an AggregateError with no message.
  if (error instanceof AggregateError && !error.message) {
    return error.errors.map(errorText).join('; ');
  }
  if (error instanceof Error) return error.message || error.name;
  return typeof error === 'string' ? error : inspect(error, { breakLength: Infinity });
}
