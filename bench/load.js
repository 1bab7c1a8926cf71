// The time and heap that loading an entry costs a new process, beside Apache's library.
import { fromRoot, run as runProgram } from '../test/kit/index.js';
import { figure, median, printTable } from './table.js';

const ROUNDS = 15;
const MODULES = ['thrift', 'thriftkeeper/client', 'thriftkeeper/server'];

async function measure(way, name) {
  const args = ['--expose-gc', fromRoot('bench/load-one.cjs'), way, name];
  return JSON.parse((await runProgram(process.execPath, args, { check: true })).stdout);
}

export async function run() {
  for (const way of ['require', 'import']) {
    const samples = MODULES.map(() => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [at, name] of MODULES.entries()) samples[at].push(await measure(way, name));
    }
    const typical = (at, key) => median(samples[at].map((sample) => sample[key]));
    const rows = MODULES.map((name, at) => ({
      Module: name,
      'Time, ms': figure(typical(at, 'ms')),
      "Times Apache's": figure(typical(at, 'ms') / typical(0, 'ms')),
      'Heap, MB': figure(typical(at, 'heapBytes') / 2 ** 20),
    }));
    printTable(`Loading by ${way}`, rows);
  }
}
