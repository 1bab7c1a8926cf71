import type { Logger } from '#interface';
import { errorText } from './error-text.js';

/** Calls a listener of `subject`. What it throws is logged, and ends neither a watch nor a loop. */
export function callListener(logger: Logger, subject: string, call: () => unknown): void {
  try {
    call();
  } catch (error) {
    logger.error(`A listener of ${subject} threw: ${errorText(error)}`);
  }
}
