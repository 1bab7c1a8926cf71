/** Every refusal is `{ error }`, with a sentence that the page can show as it is. */
import type { Context, ErrorHandler, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { z } from 'zod';
import { errorText } from '#support';
import { ConflictError, InvalidDocumentError, isStoreError } from '#store';
import type { Env, Parts } from './parts.js';

export function refuse(status: ContentfulStatusCode, message: string): never {
  throw new HTTPException(status, { message });
}

export function limitBody(maxSize: number): MiddlewareHandler {
  const limit = bodyLimit({
    maxSize,
    onError: () => refuse(413, `The request is larger than ${maxSize} bytes.`),
  });
  return (c, next) => {
    // To count a body of unknown length it copies the request, which takes Node's own class.
    if (c.req.header('content-length') === undefined && c.req.raw.body) {
      const { url, method, body } = c.req.raw;
      c.req.raw = new Request(url, { method, headers: c.req.header(), body, duplex: 'half' });
    }
    return limit(c, next);
  };
}

function checked<T>(rule: z.ZodType<T>, input: unknown): T {
  const result = rule.safeParse(input);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues as [z.core.$ZodIssue];
  return refuse(400, `${z.core.toDotPath(path) || 'The request'}: ${message}.`);
}

/** The parser's own message is dropped, since it would quote a password or a key. */
export function jsonOf(c: Context): Promise<unknown> {
  return c.req.json<unknown>().catch(() => refuse(400, 'The request is not JSON.'));
}

export async function bodyOf<T>(c: Context, rule: z.ZodType<T>): Promise<T> {
  return checked(rule, await jsonOf(c));
}

export function queryOf<T>(c: Context, rule: z.ZodType<T>): T {
  return checked(rule, c.req.query());
}

/** For work that checks the user's input itself, and objects with a `TypeError`. */
export async function checkingInput<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof TypeError) refuse(400, error.message);
    throw error;
  }
}

function explain(error: Error): [ContentfulStatusCode, string] | undefined {
  if (error instanceof HTTPException) return [error.status, error.message];
  if (error instanceof ConflictError) return [409, error.message];
  if (error instanceof InvalidDocumentError) return [400, error.message];
  if (isStoreError(error, 'NO_NODE')) return [404, error.message];
  if (isStoreError(error, 'INVALID', 'TOO_LARGE')) return [400, error.message];
  if (isStoreError(error, 'REFUSED')) return [502, error.message];
  if (isStoreError(error, 'NO_AUTH')) {
    return [502, "ZooKeeper refused the console. Start it with the registry's auth or SASL user."];
  }
  if (isStoreError(error, 'DISCONNECTED', 'CLOSED')) {
    return [503, 'ZooKeeper is unreachable. Try again when it is back.'];
  }
  return undefined;
}

export function answerFailure({ settings }: Parts): ErrorHandler<Env> {
  return (error, c) => {
    const known = explain(error);
    if (known) return c.json({ error: known[1] }, known[0]);
    const request = `${c.req.method} ${JSON.stringify(c.req.path)}`;
    settings.logger.error(`The console failed at ${request}: ${errorText(error)}`, {
      stack: error.stack,
    });
    return c.json({ error: 'The console failed. Its log has the error.' }, 500);
  };
}
