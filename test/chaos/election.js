// Elections and a job under faults: `node test/chaos/election.js [--seed N] [--rounds N]`.
import { createHash } from 'node:crypto';
import { parseArgs } from 'node:util';
import { SESSION_TIMEOUT_MS, startFleet } from '../election/fleet.js';
import { cleanUp } from '../kit/clean-up.js';

/** Resolves to rows for `console.table`, and rejects if terms overlap or a tick starts twice. */
export async function run({ seed = 1, rounds = 100 } = {}) {
  try {
    const fleet = await startFleet();
    const times = new Map(fleet.faults.map((fault) => [fault, []]));
    for (let round = 0; round < rounds; round++) {
      const draw = createHash('sha256').update(`${seed} ${round}`).digest().readUInt32BE();
      const fault = fleet.faults[draw % fleet.faults.length];
      times.get(fault).push(await fleet.strike(fault));
    }
    const { terms, ticks } = fleet.check();
    const rows = [...times].flatMap(([fault, list]) => {
      if (list.length === 0) return [];
      const sorted = list.map(Math.round).sort((a, b) => a - b);
      const result = `a master after ${sorted[sorted.length >> 1]} ms (median), ${sorted.at(-1)} ms (worst)`;
      return [{ scenario: `election: ${fault}`, rounds: list.length, result }];
    });
    const result = `${terms} terms, none overlapping; ${ticks} ticks, none twice`;
    return [
      ...rows,
      { scenario: `election: all, ${SESSION_TIMEOUT_MS} ms sessions`, rounds, result },
    ];
  } finally {
    await cleanUp();
  }
}

if (process.argv[1] === import.meta.filename) {
  const number = { type: 'string' };
  const { values } = parseArgs({ options: { seed: number, rounds: number } });
  const rounds = Number(values.rounds ?? 100);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds takes a whole number.');
  console.table(await run({ seed: values.seed, rounds }));
}
