// `npm run bench -- [PART...] [--rounds N] [--ms N] [--peers REGEX] [--rows REGEX]`.
// With no part, it runs all.
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { cleanUp } from '../test/kit/clean-up.js';
import { CASES, runCase } from './calls.js';

const MODULES = ['codecs', 'linear', 'scale', 'idle', 'overload', 'load'];
const PARTS = [...Object.keys(CASES), ...MODULES];

const text = (value) => ({ type: 'string', default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: text('15'), ms: text('300'), peers: text(''), rows: text('') },
});
const options = {
  rounds: Number(values.rounds),
  ms: Number(values.ms),
  peers: new RegExp(values.peers),
  rows: new RegExp(values.rows),
};
const unknown = positionals.find((part) => !PARTS.includes(part));
if (
  unknown ||
  ![options.rounds, options.ms].every((value) => Number.isInteger(value) && value > 0)
) {
  console.error(`The parts are ${PARTS.join(', ')}; --rounds and --ms take whole numbers.`);
  process.exit(2);
}

console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model}`);
try {
  for (const part of positionals.length > 0 ? positionals : PARTS) {
    if (part in CASES) await runCase(CASES[part], options);
    else await (await import(`./${part}.js`)).run(options);
  }
} finally {
  await cleanUp();
}
