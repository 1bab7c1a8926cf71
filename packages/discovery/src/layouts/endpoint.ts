import { z } from 'zod';
import { portRule } from '../records/instance.js';

/** A host in another stack's JSON, where an IPv6 address may have brackets. */
export const hostField = z
  .string()
  .trim()
  .transform((host) => host.replace(/^\[(.*)\]$/, '$1'));

/** A port in another stack's JSON, where it may be in quotes, as Jackson allows. */
export const portField = z.preprocess(
  (port) => (typeof port === 'string' ? Number(port) : port),
  portRule,
);

/** Free-form labels. Those that are not text are left out, and cost no instance its place. */
export const labelsField = z
  .record(z.string(), z.unknown())
  .transform((labels) =>
    Object.fromEntries(
      Object.entries(labels).filter(
        (label): label is [string, string] => typeof label[1] === 'string',
      ),
    ),
  )
  .optional()
  .catch(undefined);
