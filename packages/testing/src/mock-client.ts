import {
  ADAPT_HANDLERS,
  isService,
  RpcError,
  type ClientOf,
  type ErrorCode,
  type Executed,
  type HandlersOf,
  type MethodSchema,
  type Service,
} from '#interface';
import { didYouMean, errorText, MAX_TIMER_MS, Timer } from '#support';
import { methodCodec, Reader, Writer } from '#wire';
import { buildClient, withInherited, type CallOptions } from '#client';
import { testContext } from './test-context.js';

type Handlers = Record<string, ((...args: unknown[]) => unknown) | undefined>;
type Fail = (code: ErrorCode, message: string, executed: Executed) => RpcError;

const keyOf = ({ name, key }: MethodSchema): string => key ?? name;

/**
 * A client of `service` whose calls go to `handlers` through the codec, with no socket. A
 * handler's context shows the options of its call, and what it throws reaches the caller as it is.
 * A method with no handler rejects with `UNKNOWN_METHOD`.
 */
export function mockClient<S extends Service>(
  service: S,
  handlers: Partial<HandlersOf<S>> = {},
): ClientOf<S> {
  checkArguments(service, handlers);
  const adapt = (service as { [ADAPT_HANDLERS]?: (handlers: object) => object })[ADAPT_HANDLERS];
  const adapted = (adapt ? adapt(handlers) : handlers) as Handlers;
  return buildClient(service, {
    callerOf: (method) => async (args, options) => {
      const fail: Fail = (code, message, executed) => {
        const details = { service: service.name, method: method.name, executed };
        return new RpcError(code, `${service.name}.${method.name}: ${message}`, details);
      };
      const handler = adapted[keyOf(method)];
      if (handler === undefined) throw fail('UNKNOWN_METHOD', 'The mock has no handler.', 'no');
      const codec = methodCodec(service, method, 'binary');
      const received = throughBytes(
        (writer) => codec.writeArgs(writer, args),
        (reader) => codec.readArgs(reader),
        (why) => fail('INVALID_DATA', why, 'no'),
      );
      const result = await runCall(withInherited(options) ?? {}, fail, (context) =>
        handler.call(adapted, ...received, context),
      );
      if (method.oneway) return undefined;
      // A real client may have been told so by its option `methods`.
      const nullable = method.nullable === true || result === null;
      return throughBytes(
        (writer) => codec.writeResult(writer, result, nullable),
        (reader) => codec.readResult(reader, nullable),
        (why) => fail('INVALID_DATA', `The handler's result does not fit the IDL: ${why}`, 'yes'),
      );
    },
    openSession: (options) => Promise.resolve({ ...options }),
    instances: () => [],
    close: () => Promise.resolve(),
  }) as ClientOf<S>;
}

function throughBytes<Value>(
  write: (writer: Writer) => void,
  read: (reader: Reader) => Value,
  invalid: (why: string) => RpcError,
): Value {
  const writer = new Writer(Buffer.allocUnsafe(256));
  const reader = new Reader();
  try {
    write(writer);
    reader.reset(writer.buf, 0, writer.pos, false);
    return read(reader);
  } catch (error) {
    throw invalid(errorText(error));
  }
}

function checkArguments(service: Service, handlers: unknown): void {
  if (!isService(service)) {
    throw new TypeError(
      'mockClient: the first argument must be a service from a generated module, loadIdl() or apacheService().',
    );
  }
  const caller = `mockClient(${service.name})`;
  if (typeof handlers !== 'object' || handlers === null) {
    throw new TypeError(`${caller}: the handlers must be an object of functions.`);
  }
  const known = service.schema.methods.flatMap((method) => [method.name, keyOf(method)]);
  // An instance of a class has fields of its own. In a literal, any other function is a slip.
  const isLiteral = Object.getPrototypeOf(Object.getPrototypeOf(handlers) ?? {}) === null;
  for (const [name, value] of Object.entries(handlers)) {
    if (known.includes(name) && value !== undefined && typeof value !== 'function') {
      throw new TypeError(`${caller}: "${name}" must be a function, which returns the result.`);
    }
    if (isLiteral && !known.includes(name) && typeof value === 'function') {
      throw new TypeError(`${caller}: there is no method "${name}".${didYouMean(name, known)}`);
    }
  }
}

/** Runs a handler until it ends, its deadline passes or a signal aborts, as a real call would. */
async function runCall(
  { timeoutMs = Infinity, signal, metadata, parent }: CallOptions,
  fail: Fail,
  handle: (context: object) => unknown,
): Promise<unknown> {
  const now = Date.now();
  const deadline = Math.min(now + timeoutMs, parent?.deadline ?? Infinity);
  const signals = [signal, parent?.signal].filter((each) => each !== undefined);
  if (deadline <= now) throw fail('DEADLINE_EXCEEDED', 'No time was left for the call.', 'no');
  if (signals.some(({ aborted }) => aborted)) throw fail('CANCELLED', 'It was cancelled.', 'no');

  const controller = new AbortController();
  const givenUp = new Promise<never>((_, reject) => {
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason as RpcError));
  });
  const cancel = (): void => controller.abort(fail('CANCELLED', 'It was cancelled.', 'maybe'));
  const expire = (): void =>
    controller.abort(fail('DEADLINE_EXCEEDED', `No answer in ${deadline - now} ms.`, 'maybe'));
  const timer = deadline - now <= MAX_TIMER_MS ? new Timer(expire, deadline - now) : undefined;
  for (const each of signals) each.addEventListener('abort', cancel);
  const context = testContext({
    signal: controller.signal,
    deadline: deadline === Infinity ? undefined : deadline,
    metadata,
    traceId: parent?.traceId,
  });
  try {
    return await Promise.race([givenUp, new Promise((resolve) => resolve(handle(context)))]);
  } finally {
    timer?.stop();
    for (const each of signals) each.removeEventListener('abort', cancel);
  }
}
