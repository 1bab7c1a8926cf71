// Our side of the exchange: the same sample, handlers and conversation that each peer has.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { closeClient, getBalancedClient, withOptions } from 'thriftkeeper/client';
import { loadIdl } from 'thriftkeeper/codegen';
import { openGovernance } from 'thriftkeeper/registry';
import { implement, startServer } from 'thriftkeeper/server';
import { defer, recordingLogger, until } from '../kit/index.js';
import { failureOf, memoryRegistry } from '../kit/lab.js';
import { IDL } from './peers.js';

const { Exchange, Newer, Refused, $includes } = loadIdl(IDL);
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

/** `unreadable` names a field on which the peer would fail the whole message. */
const sampleFor = ({ unreadable }) =>
  unreadable ? { ...SAMPLE, [unreadable]: undefined } : SAMPLE;

/** We leave `defaulted` out, for the reader to fill in. */
const inspect = (value) =>
  Object.entries({ ...SAMPLE, defaulted: 42 })
    .filter(([name, own]) => !isDeepStrictEqual(own, value[name]))
    .map(([name]) => name);

/** That of PlainLogin.java. */
export const LOGIN = { username: 'ann', password: 'the pässword of ann' };

/** `callers` collects the context of each call to `whoami`. */
function handlers(name, { sample, callers, beforeNote }) {
  let noted = '';
  return {
    whoami: (context) => (callers.push(context), name),
    inspect,
    sample: () => sample,
    subtract: (left, right) => left - right,
    page: (limit) => limit,
    attempt(outcome) {
      if (outcome === 1) throw new Refused({ reason: 'nö', code: LEAST });
      if (outcome === 2) throw new Missing({ at: { x: 5, y: 6 } });
      if (outcome === 3) throw new Error('undeclared');
    },
    async note(text) {
      if (beforeNote) await beforeNote();
      noted = text;
    },
    noted: () => noted,
  };
}

const NAMES = ['First', 'Second'];
const isSecure = (link) => link === 'tls' || link === 'mutual';

/** It is told no protocol and no framing: it detects them. Peers that can send a key must. */
export async function ourServer(dialect, { ours, peer }, options = {}) {
  const { transport, link } = dialect;
  const { place, beforeNote, inOrder } = options;
  const { secretKey = { http: 'the key of the exchange', sasl: LOGIN.password }[transport] } =
    options;
  const registry = secretKey !== undefined && memoryRegistry();
  if (registry) {
    const governance = await openGovernance({ registry });
    defer(() => governance.close());
    for (const service of NAMES) await governance.servicePolicy({ service }).update({ secretKey });
  }
  const callers = [];
  const shared = { sample: sampleFor(dialect), callers, beforeNote };
  const mutual = link === 'mutual' && { ca: peer.cert, requestCert: true };
  const server = await startServer({
    services: NAMES.map((name) =>
      implement(Exchange, handlers(name.toLowerCase(), shared), { name }),
    ),
    ...(link === 'unix' ? { path: place } : { registry, host: '127.0.0.1' }),
    http: transport === 'http',
    tls: isSecure(link) ? { ...ours, ...mutual } : undefined,
    inOrder,
    // HTTP clients keep their connections, and a drain would wait for those.
    drainTimeoutMs: 0,
    logger: recordingLogger(),
  });
  defer(() => server.close());
  return { place: link === 'unix' ? place : server.port, callers };
}

/** It always writes the strict header, and reads what it is sent. */
export async function ourClient(dialect, place, { ours, peer }, options = {}) {
  const { transport, protocol, multiplexed, link } = dialect;
  const { service = Newer, sasl = LOGIN } = options;
  const client = await getBalancedClient(service, {
    addresses: [`${link === 'unix' ? 'unix' : '127.0.0.1'}:${place}`],
    // Left out for unframed binary, which must be the default.
    transport: /^(unframed|sasl)/.test(transport) ? undefined : transport.replace('+zlib', ''),
    protocol: protocol.endsWith('binary') ? undefined : protocol,
    compression: transport.endsWith('+zlib') ? 'zlib' : undefined,
    sasl: transport === 'sasl' ? sasl : undefined,
    http: transport === 'http' ? { path: '/rpc' } : undefined,
    multiplexed: multiplexed && 'Second',
    tls: isSecure(link) && { ca: peer.cert, ...(link === 'mutual' && ours) },
    logger: recordingLogger(),
  });
  defer(() => closeClient(client, { timeoutMs: 0 }));
  return client;
}

/** Resolves to the fields that the server read or wrote wrongly, and what an unknown method gives. */
export async function converse(client, dialect) {
  const { multiplexed, ignoresOneway } = dialect;
  assert.equal(await client.whoami(), multiplexed ? 'second' : 'first');
  const differences = await Promise.all([10, 20, 30].map((left) => client.subtract(left, 3)));
  assert.deepEqual(differences, [7, 17, 27]);
  assert.equal(await client.page(), 20);
  assert.equal(await client.attempt(0), undefined);
  const [refused, missing] = [
    await failureOf(client.attempt(1)),
    await failureOf(client.attempt(2)),
  ];
  assert.deepEqual(refused, new Refused({ reason: 'nö', code: LEAST }));
  assert.deepEqual(missing, new Missing({ at: { x: 5, y: 6 } }));
  await assert.rejects(client.attempt(3), { code: 'INTERNAL' });
  const { code, executed } = await failureOf(client.added({ x: 1, y: 1 }));
  if (ignoresOneway) {
    const note = withOptions(client, { timeoutMs: 200 }).note('from us');
    await assert.rejects(note, { code: 'DEADLINE_EXCEEDED', executed: 'maybe' });
  } else await client.note('from us');
  await until(async () => (await client.noted()) === 'from us');
  return {
    read: await client.inspect(sampleFor(dialect)),
    wrote: inspect(await client.sample()),
    unknownMethod: [code, executed],
  };
}
