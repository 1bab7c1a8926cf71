/**
 * Any object with these four methods of winston's, such as a winston logger or `console`. A pino
 * logger is recognised, and gets the fields before the message.
 */
export interface Logger {
  error(message: string, fields?: Record<string, unknown>): unknown;
  warn(message: string, fields?: Record<string, unknown>): unknown;
  info(message: string, fields?: Record<string, unknown>): unknown;
  debug(message: string, fields?: Record<string, unknown>): unknown;
}
