import { errorText } from '#support';
import { plain } from './output.js';

/** Says on standard error why a command failed, with no stack. */
export function printFailure(error: unknown): void {
  // Editors and CI link `file:line:column` only at the start of a line.
  const located = error instanceof Error && error.name === 'IdlError';
  console.error(located ? error.message : `error: ${plain(errorText(error))}`);
}
