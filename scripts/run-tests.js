// Runs test files side by side: `node scripts/run-tests.js [--fast | --real] [PATH...] [MOCHA_FLAG...]`.
// TEST_JOBS sets how many run at once.
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { relative } from 'node:path';
import { planBatches, recordDurations, testFilesIn, testFilesOf } from './test-runner/plan.js';
import { runBatch } from './test-runner/run-batch.js';

const SETS = { '--fast': 'fast', '--real': 'real' };
const TAKES_TEXT = /^(-[gfr]|--(grep|fgrep|require|ignore))$/;

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function readArguments(args) {
  const read = { set: 'usual', paths: [], mochaArgs: [] };
  for (const [at, arg] of args.entries()) {
    const isText = arg.startsWith('-') || TAKES_TEXT.test(args[at - 1]);
    const mayBeValue = args[at - 1]?.startsWith('-') && !/\/|\.js$/.test(arg);
    if (Object.hasOwn(SETS, arg)) read.set = SETS[arg];
    else if (!isText && existsSync(arg)) read.paths.push(relative('.', arg));
    else if (isText || mayBeValue) read.mochaArgs.push(arg);
    else refuse(`There is no test file or folder "${arg}".`);
  }
  return read;
}

const seconds = (ms) => `${Math.round(ms / 1000)}s`;

const { set, paths, mochaArgs } = readArguments(process.argv.slice(2));
const files = paths.length > 0 ? [...new Set(paths.flatMap(testFilesIn))] : testFilesOf(set);
// Most suites wait more than they compute, so one more than the cores still leaves the CPU room.
const jobs = Number(process.env.TEST_JOBS || Math.min(availableParallelism() + 1, 8));
if (!Number.isInteger(jobs) || jobs < 1) refuse('TEST_JOBS must be a whole number from 1.');

const waiting = planBatches(files);
const lanes = Math.min(jobs, waiting.length);
const finished = [];
const startedAt = performance.now();
await Promise.all(
  Array.from({ length: lanes }, async (_, lane) => {
    while (waiting.length > 0) {
      const batch = await runBatch(waiting.shift(), { lane, lanes, mochaArgs });
      finished.push(batch);
      if (lanes === 1) continue;
      console.log(`== ${batch.name}: ${seconds(batch.durationMs)}\n${batch.output.trimEnd()}\n`);
    }
  }),
);

const total = (count) => finished.reduce((sum, batch) => sum + batch[count], 0);
const failed = finished.filter(({ failures }) => failures > 0);
// A filtered or broken run says nothing of how long a batch takes.
if (!mochaArgs.some((arg) => /^(-[gf]$|--f?grep)/.test(arg))) {
  recordDurations(finished.filter((batch) => !failed.includes(batch)));
}

for (const { name, details } of failed) console.log(`\nFAILED ${name}\n${details.trimEnd()}`);
console.log(`\n  ${total('passes')} passing (${seconds(performance.now() - startedAt)})`);
if (total('pending') > 0) console.log(`  ${total('pending')} pending`);
if (failed.length > 0) {
  console.log(`  ${total('failures')} failing`);
  console.log(
    `\nRun them again with: npm test -- ${failed.flatMap(({ files }) => files).join(' ')}`,
  );
}
const noneRan = total('passes') + total('pending') + total('failures') === 0;
if (noneRan) console.log('\nNo test ran.');
console.log(`\n${total('passes')} passed, ${total('failures')} failed`);
process.exitCode = failed.length > 0 || noneRan ? 1 : 0;
