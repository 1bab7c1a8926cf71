import type { Logger } from '#interface';

type Log = (fields: object, message: string) => unknown;

/** Every pino logger has this, and so does its child, such as Fastify's `app.log`. */
const PINO = Symbol.for('pino.serializers');

/** One for each logger, since a warning that is given once is remembered by its logger. */
const adapters = new WeakMap<Logger, Logger>();

/**
 * A logger that takes the message before the fields. Pino wants them the other way round, and drops
 * whatever follows a message.
 */
export function messageFirst(logger: Logger): Logger {
  if (!(PINO in Object(logger))) return logger;
  const known = adapters.get(logger);
  if (known) return known;
  const pino = logger as unknown as Record<keyof Logger, Log>;
  // Looked up on each call, since pino replaces its methods when its level changes.
  const at =
    (level: keyof Logger): Logger['info'] =>
    (message, fields = {}) =>
      pino[level](fields, message);
  const adapter = { error: at('error'), warn: at('warn'), info: at('info'), debug: at('debug') };
  adapters.set(logger, adapter);
  return adapter;
}
