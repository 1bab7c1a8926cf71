import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';

export function readStandardInput(): Promise<string> {
  return text(process.stdin);
}

/** Asks a question. Any answer but a yes, and the end of the input, is a no. */
export async function confirm(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin, terminal: false });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stdin.destroy();
  if (!process.stdin.isTTY) process.stderr.write('\n');
  return !answer.done && /^y(es)?$/i.test(answer.value.trim());
}

/** A secret that stays out of the shell's history: typed unseen and twice, or else piped in. */
export async function readSecret(what: string): Promise<string> {
  if (!process.stdin.isTTY) return (await readStandardInput()).replace(/\r?\n$/, '');
  const unseen = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({
    input: process.stdin,
    output: unseen,
    terminal: true,
    historySize: 0,
  });
  // It keeps a line that arrives before its prompt, as when both are pasted at once.
  const typed = lines[Symbol.asyncIterator]();
  const ask = async (prompt: string): Promise<string> => {
    process.stderr.write(prompt);
    const line = await typed.next();
    process.stderr.write('\n');
    if (line.done) throw new Error('Cancelled. Nothing was changed.');
    return line.value;
  };
  try {
    const secret = await ask(`${what}: `);
    if (secret === (await ask('Again: '))) return secret;
    throw new Error('The two differ. Nothing was changed.');
  } finally {
    lines.close();
  }
}

/** A flag's secret, where `-` stands for one from standard input. */
export async function secretOf(
  given: string | undefined,
  what: string,
): Promise<string | undefined> {
  return given === '-' ? readSecret(what) : given;
}
