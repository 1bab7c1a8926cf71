/** Readers of the values that people type after a flag. Each refuses with exit code 2. */
import type { Command } from 'commander';
import { errorText } from '#interface';
import type { LayoutKind, LayoutOption, Quota, Split } from '#registry';

/** Runs `read` on a flag's text, if it was given, and reports what it throws as wrong usage. */
export async function flagValue<T>(
  command: Command,
  flag: string,
  text: string | undefined,
  read: (text: string) => T | Promise<T>,
): Promise<T | undefined> {
  try {
    return text === undefined ? undefined : await read(text.trim());
  } catch (error) {
    return command.error(`error: ${flag}: ${errorText(error).replace(/\.$/, '')}.`);
  }
}

export async function readDuration(text: string): Promise<number> {
  return (await import('#registry')).parseDuration(text);
}

export async function readQuota(text: string): Promise<Quota> {
  const [, calls, window] = /^(\d+)(?:\s*\/\s*(.+))?$/.exec(text) ?? [];
  if (calls === undefined)
    throw new Error(`"${text}" is not a quota. Write it like 100/1s, or 100`);
  if (window === undefined) return { calls: Number(calls) };
  // `100/s` leaves out the 1.
  return { calls: Number(calls), windowMs: await readDuration(window.replace(/^(?=[a-z])/i, '1')) };
}

export function readSplit(text: string): Split {
  const shares = text.split(',').map((share): [string, number] => {
    const [, range, percent] = /^(.+)=\s*(\d+(?:\.\d+)?)%?$/.exec(share.trim()) ?? [];
    if (range !== undefined) return [range.trim(), Number(percent)];
    throw new Error(`"${share.trim()}" is not a share. Write the split like 1.x=90,2.x=10`);
  });
  return Object.fromEntries(shares);
}

export function readLayout(text: string): LayoutOption {
  const [, kind, port, path] = /^([\w-]+):(?:(\d+):)?(\/.*)$/.exec(text) ?? [];
  if (path === undefined) {
    throw new Error(
      `"${text}" is not a layout. Write it like curator:/services/calc, or with a port node-name:7911:/calc`,
    );
  }
  return { kind: kind as LayoutKind, path, ...(port && { port: Number(port) }) };
}
