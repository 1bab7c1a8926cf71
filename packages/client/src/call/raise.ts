import { isError } from '#support';

/**
 * Rejects with `error`. A call's promise is resolved with this, so that the error's stack holds the
 * functions that await the call. V8 finds them by following the promises from a resumed async
 * function, so a call that succeeds pays nothing for it.
 */
export async function raise(error: unknown): Promise<never> {
  // Twice, since a promise begins to follow the one that it is resolved with only a tick later.
  await Promise.resolve();
  await Promise.resolve();
  if (isError(error)) Error.captureStackTrace(error);
  throw error;
}
