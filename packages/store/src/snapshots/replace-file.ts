import { randomUUID } from 'node:crypto';
import { rename, rm, writeFile } from 'node:fs/promises';

/** Replaces a file in one step, so no reader sees half. Only its owner can read a `secret` one. */
export async function replaceFile(
  file: string,
  text: string,
  { secret }: { readonly secret: boolean },
): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, text, { flush: true, mode: secret ? 0o600 : 0o666 });
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
}
