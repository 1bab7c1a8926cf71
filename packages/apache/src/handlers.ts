/** Runs handlers that were written for Apache's library, by its rule for telling their style. */
import { isPromise } from 'node:util/types';
import type { Context } from '#interface';
import type { GeneratedMethod } from './generated-methods.js';
import type { Callback } from './service-types.js';

type Handler = (...args: unknown[]) => unknown;

const TAKES_CONTEXT = Symbol.for('thriftkeeper.takesContext');

/**
 * Marks a handler of an `apacheService` that takes the call's context after the IDL's arguments,
 * and returns a value or a promise. Unmarked, a parameter in that place is a callback.
 */
export function withContext<Args extends unknown[], Result>(
  handler: (...args: [...Args, context: Context]) => Result,
): (...args: [...Args, callback: Callback<never>]) => Result {
  if (typeof handler !== 'function') throw new TypeError('withContext: expected a function.');
  function marked(this: unknown, ...args: unknown[]): unknown {
    return (handler as Handler).apply(this, args);
  }
  return Object.assign(marked, { [TAKES_CONTEXT]: true }) as never;
}

/** The context is dropped: a parameter with a default value would take it for its own. */
function returning(handler: Handler, arity: number): Handler {
  if (arity === 0) return () => handler();
  if (arity === 1) return (a) => handler(a);
  if (arity === 2) return (a, b) => handler(a, b);
  return (...args) => handler(...args.slice(0, arity));
}

/**
 * A promise of JavaScript, Q or Bluebird. Any other object with a `then` is left alone: for a
 * query builder, calling it would run the query again.
 */
function isRunningPromise(value: unknown): value is PromiseLike<unknown> {
  const { then, isPending } = Object(value) as Record<string, unknown>;
  return isPromise(value) || (typeof then === 'function' && typeof isPending === 'function');
}

function callingBack(handler: Handler, label: string, arity: number): Handler {
  let warned = false;
  // The call may hang, and nothing else would say why. It is not failed: the value may be a
  // by-product, such as a query, whose callback is yet to come.
  const warn = (): void => {
    if (warned) return;
    warned = true;
    process.emitWarning(
      `The handler of ${label} returned a value, but its call waits for a callback: it declares ` +
        `${handler.length} parameters, and the IDL ${arity}. To return the result, declare ` +
        `exactly ${arity}, or wrap the handler in withContext().`,
      { code: 'THRIFTKEEPER_HANDLER_STYLE' },
    );
  };
  return (...args) =>
    new Promise((resolve, reject) => {
      let answered = false;
      args[arity] = (error: unknown, result: unknown): void => {
        answered = true;
        if (error === null || error === undefined) resolve(result);
        // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- the user's
        else reject(error);
      };
      const returned = handler(...args);
      if (isRunningPromise(returned)) {
        returned.then((value) => value === undefined || answered || warn(), reject);
      } else if (returned !== undefined && !answered && handler.length < arity) warn();
    });
}

/** Handlers as our server calls them. A missing one is left out, for `implement` to report. */
export function adaptHandlers(
  service: string,
  methods: Iterable<GeneratedMethod>,
  handlers: object,
): object {
  // The copy keeps a misspelt name for `implement` to point at.
  const adapted = Object.assign(Object.create(null), handlers) as Record<string, unknown>;
  for (const { name, key, arity, recv } of methods) {
    const given: unknown = Reflect.get(handlers, name);
    if (typeof given !== 'function' || given === Reflect.get(Object.prototype, name)) continue;
    const handler = given.bind(handlers) as Handler;
    if (TAKES_CONTEXT in given) adapted[key] = handler;
    else if (!recv || handler.length === arity) adapted[key] = returning(handler, arity);
    else adapted[key] = callingBack(handler, `${service}.${name}`, arity);
  }
  return adapted;
}
