import { z } from 'zod';

/** `value` as `rule` reads it, or an error of one line that names the first wrong field. */
export function checkShape<T>(rule: z.ZodType<T>, value: unknown): T {
  const result = rule.safeParse(value);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw new Error(path.length === 0 ? message : `"${z.core.toDotPath(path)}": ${message}`);
}

/** Reads JSON that someone else wrote. Its errors quote none of the data. */
export function readJson<T>(rule: z.ZodType<T>, data: Uint8Array): T {
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder().decode(data));
  } catch (cause) {
    throw new Error(data.length === 0 ? 'it is empty' : 'it is not JSON', { cause });
  }
  return checkShape(rule, value);
}
