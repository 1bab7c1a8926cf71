import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { constants, setPriority, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const MOCHA = fileURLToPath(import.meta.resolve('mocha/bin/mocha.js'));
const REPORTER = join(import.meta.dirname, 'reporter.js');

/** How much of a crashed batch's output is repeated among the failures. */
const CRASH_TAIL_CHARS = 4000;

/**
 * Runs a batch in a mocha of its own, and gives it back with its output, duration and counts. With
 * one lane, the output is shown as it comes. A crash, or an exit code that no test explains, counts
 * as one failure.
 */
export async function runBatch(batch, { lane, lanes, mochaArgs }) {
  const folder = mkdtempSync(join(tmpdir(), 'thriftkeeper-batch-'));
  const resultFile = join(folder, 'result.json');
  const startedAt = performance.now();
  const args = [MOCHA, '--reporter', REPORTER, ...batch.files, ...mochaArgs];
  const child = spawn(process.execPath, args, {
    env: { ...process.env, TEST_RESULT: resultFile, TEST_LANE: `${lane}/${lanes}` },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  if (batch.kind === 'compute' && lanes > 1) {
    setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
  }
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
      if (lanes === 1) process.stdout.write(text);
    });
  }
  const [code, signal] = await once(child, 'close');
  const reported = existsSync(resultFile) && JSON.parse(readFileSync(resultFile, 'utf8'));
  rmSync(folder, { recursive: true });

  const result = { passes: 0, pending: 0, failures: 0, ...reported };
  if (result.failures === 0 && (code !== 0 || !reported)) {
    const how = `Mocha ended with ${signal ?? code}${reported ? '' : ' and no totals'}`;
    result.failures = 1;
    result.details = `\n  ${how}:\n${output.slice(-CRASH_TAIL_CHARS)}`;
  }
  return { ...batch, ...result, output, durationMs: Math.round(performance.now() - startedAt) };
}
