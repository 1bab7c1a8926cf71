// Our side of the exchange: the same sample, handlers and conversation that each peer has.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { loadIdl } from 'thriftkeeper/codegen';
import { until } from '../kit/index.js';
import { failureOf } from '../kit/lab.js';
import { IDL } from './peers.js';

export const { Exchange, Newer, Refused, $includes } = loadIdl(IDL);
const { Colour, Missing } = $includes.common;

const map = (...entries) => new Map(entries);
const tree = (label, ...children) => ({ label, children });
const LEAST = -(2n ** 63n);

export const SAMPLE = {
  yes: true,
  no: false,
  bools: [true, false, true],
  oldByte: -7,
  i8s: [-128, 0, 127],
  i16s: [-(2 ** 15), -1, 2 ** 15 - 1],
  i32s: [-(2 ** 31), -1, 2 ** 31 - 1],
  i64s: [LEAST, -1n, 2n ** 53n + 1n, 2n ** 63n - 1n],
  doubles: [Math.PI, -1.5, 1e300, -Infinity],
  negativeZero: -0,
  smallPowerOfTwo: 2 ** -29,
  strings: ['', 'a\0b', 'naïve 世界 🙂'],
  allBytes: Buffer.from([...Array(256).keys()]),
  colour: Colour.BLUE,
  point: { x: 1, y: -2 },
  choice: { point: { x: 3, y: 4 } },
  tree: tree(1, tree(2, tree(3))),
  nothing: {},
  words: new Set(['one', 'two']),
  nested: map(['k', [new Set([1]), new Set()]]),
  emptyMap: map(),
  enumKeys: map([Colour.RED, 0.5], [Colour.GREEN, 2]),
  i64Keys: map([100n, 'hundred'], [2n ** 63n - 1n, 'most']),
  boolKeys: map([false, 'no'], [true, 'yes']),
  structKeys: map([{ x: 0, y: 1 }, 'up'], [{ x: 1, y: 0 }, 'right']),
  protoKey: map(['__proto__', 1]),
  absent: undefined,
  many: Array.from({ length: 40_000 }, (_, i) => i * 50_000),
  farField: 9,
};

/** We leave `defaulted` out, for the reader to fill in. */
const inspect = (value) =>
  Object.entries({ ...SAMPLE, defaulted: 42 })
    .filter(([name, own]) => !isDeepStrictEqual(own, value[name]))
    .map(([name]) => name);

/** `callers` collects the subject of each caller's certificate. */
export function handlers(name, callers) {
  let noted = '';
  return {
    whoami: ({ peer }) => (callers.push(peer.certificate?.subject), name),
    inspect,
    sample: () => SAMPLE,
    subtract: (left, right) => left - right,
    attempt(outcome) {
      if (outcome === 1) throw new Refused({ reason: 'nö', code: LEAST });
      if (outcome === 2) throw new Missing({ at: { x: 5, y: 6 } });
      if (outcome === 3) throw new Error('undeclared');
    },
    note: (text) => void (noted = text),
    noted: () => noted,
  };
}

/** Resolves to the fields that the server read or wrote wrongly, and its code for an unknown method. */
export async function converse(client, multiplexed) {
  assert.equal(await client.whoami(), multiplexed ? 'second' : 'first');
  const differences = await Promise.all([10, 20, 30].map((left) => client.subtract(left, 3)));
  assert.deepEqual(differences, [7, 17, 27]);
  assert.equal(await client.attempt(0), undefined);
  const [refused, missing] = [
    await failureOf(client.attempt(1)),
    await failureOf(client.attempt(2)),
  ];
  assert.deepEqual(refused, new Refused({ reason: 'nö', code: LEAST }));
  assert.deepEqual(missing, new Missing({ at: { x: 5, y: 6 } }));
  await assert.rejects(client.attempt(3), { code: 'INTERNAL' });
  const { code: unknownMethod } = await failureOf(client.added({ x: 1, y: 1 }));
  await client.note('from us');
  await until(async () => (await client.noted()) === 'from us');
  return {
    read: await client.inspect(SAMPLE),
    wrote: inspect(await client.sample()),
    unknownMethod,
  };
}
