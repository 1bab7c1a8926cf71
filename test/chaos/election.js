// Five candidates and an every-second job under a seeded mix of faults.
import { createHash } from 'node:crypto';
import { median } from '../../bench/table.js';
import { SESSION_TIMEOUT_MS, startFleet } from '../election/fleet.js';
import { cleanUp } from '../kit/clean-up.js';

/** Resolves to a table's rows, and rejects if terms overlap or a tick starts twice. */
export async function run({ seed, rounds }) {
  try {
    const fleet = await startFleet();
    const times = new Map(fleet.faults.map((fault) => [fault, []]));
    for (let round = 0; round < rounds; round++) {
      const draw = createHash('sha256').update(`${seed} ${round}`).digest().readUInt32BE();
      const fault = fleet.faults[draw % fleet.faults.length];
      console.error(`Election ${round + 1} of ${rounds}: ${fault}`);
      times.get(fault).push(await fleet.strike(fault));
    }
    const { terms, ticks } = fleet.check();
    const row = (Fault, list, Result = '') => ({
      Fault,
      Rounds: list.length,
      'No master, median ms': Math.round(median(list)),
      'Worst ms': Math.round(Math.max(...list)),
      Result,
    });
    const result = `${terms} terms, none overlapping; ${ticks} ticks, none twice`;
    return [
      ...[...times].flatMap(([fault, list]) => (list.length > 0 ? row(fault, list) : [])),
      row(`All, with sessions of ${SESSION_TIMEOUT_MS} ms`, [...times.values()].flat(), result),
    ];
  } finally {
    await cleanUp();
  }
}
