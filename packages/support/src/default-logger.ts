import type { Logger } from '#interface';
import requireWinston from './require-winston.cjs';

const LEVELS = ['error', 'warn', 'info', 'debug'] as const;

let winstonLogger: Logger | undefined;

/** Loaded on the first line logged: a program with its own logger never pays for winston. */
function loadWinston(): Logger {
  const { createLogger, format, transports } = requireWinston();
  const level = process.env.THRIFTKEEPER_LOG_LEVEL?.trim().toLowerCase() || 'info';
  const known = level === 'silent' || (LEVELS as readonly string[]).includes(level);
  const logger = createLogger({
    level: known ? level : 'info',
    silent: level === 'silent',
    format: format.printf(({ level, message, stack, ...fields }) => {
      const rest = Object.keys(fields).length > 0 ? ` ${JSON.stringify(fields)}` : '';
      const trace = typeof stack === 'string' ? `\n${stack}` : '';
      return `${new Date().toISOString()} ${level} thriftkeeper: ${String(message)}${rest}${trace}`;
    }),
    transports: [new transports.Stream({ stream: process.stderr })],
  });
  if (!known) {
    logger.warn(`THRIFTKEEPER_LOG_LEVEL is "${level}"; use ${LEVELS.join(', ')} or silent.`);
  }
  return logger;
}

function logAt(level: (typeof LEVELS)[number]): Logger['info'] {
  return (message, fields) => (winstonLogger ??= loadWinston())[level](message, fields);
}

/** Winston on standard error, at the level in `THRIFTKEEPER_LOG_LEVEL` (default `info`). */
export const defaultLogger: Logger = {
  error: logAt('error'),
  warn: logAt('warn'),
  info: logAt('info'),
  debug: logAt('debug'),
};

export function isLogger(value: unknown): value is Logger {
  const logger = value as Partial<Logger> | null | undefined;
  return LEVELS.every((level) => typeof logger?.[level] === 'function');
}
