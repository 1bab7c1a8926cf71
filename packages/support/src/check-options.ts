import { z } from 'zod';
import type { Logger } from '#interface';
import { isLogger } from './default-logger.js';
import { messageFirst } from './pino-logger.js';
import { didYouMean } from './suggest.js';

/** The longest delay that `setTimeout` honours; past it, the timer fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Rules that the options of several packages share. */
export const optionRules = {
  name: z.string().min(1),
  milliseconds: z.number().positive().max(MAX_TIMER_MS),
  logger: z
    .custom<Logger>(isLogger, 'expected an object with error, warn, info and debug')
    .transform(messageFirst),
  callback: <F>(): z.ZodType<F, F> =>
    z.custom<F>((value) => typeof value === 'function', 'expected a function'),
};

/** `z.strictObject`, whose complaint about an unknown key suggests the one that was meant. */
export function strictOptions<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  const suggest = (key: string): string =>
    didYouMean(key, known) || ` The options are: ${known.join(', ')}.`;
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => `unknown option "${key}".${suggest(key)}`).join(' ')
        : undefined,
  });
}

/** The options with their defaults, or a `TypeError` that names `caller` and each wrong option. */
export function checkOptions<T>(caller: string, rules: z.ZodType<T>, options: unknown): T {
  const result = rules.safeParse(options);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => {
    const text = message.replace(/^Invalid (input|option): /, '');
    return path.length === 0 ? text : `option "${z.core.toDotPath(path)}": ${text}`;
  });
  throw new TypeError(`${caller}: ${problems.join('; ')}`);
}
