// The codecs alone, with no socket: a result becomes bytes of its own, and bytes become a value.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import protobuf from 'protobufjs';
import thriftrw from 'thriftrw';
import { Bench } from '../gen-nodejs/bench.js';
import { methodCodec, Reader, Writer } from '../packages/wire/dist/internal.js';
import { fromRoot, startNode } from '../test/kit/index.js';
import { figure, median, printTable } from './table.js';
import { makeUsers, WORK } from './work.js';

const ROUNDS = 5;
const ROUND_MS = 150;
const METHODS = { getUser: 'One user', listUsers: '100 users' };
const BASE = 'Thriftkeeper, binary';

function ours(protocol, method) {
  const schema = Bench.schema.methods.find(({ name }) => name === method);
  const codec = methodCodec(Bench, schema, protocol);
  const writer = new Writer(Buffer.allocUnsafeSlow(16 * 1024));
  const reader = new Reader();
  return {
    i64: BigInt,
    // A connection sends from the writer's buffer. The copy is for fairness: the peers allocate.
    encode(value) {
      writer.pos = 0;
      codec.writeResult(writer, value);
      const bytes = Buffer.allocUnsafe(writer.pos);
      writer.buf.copy(bytes, 0, 0, writer.pos);
      return bytes;
    },
    decode(bytes) {
      reader.reset(bytes, 0, bytes.length, false);
      return codec.readResult(reader);
    },
  };
}

/** Each gives `encode`, `decode`, its own form of an `i64`, and how to make a `plain` user. */
const CODECS = {
  [BASE]: (method) => ours('binary', method),
  'Thriftkeeper, compact': (method) => ours('compact', method),
  thriftrw(method) {
    const source = readFileSync(fromRoot('idl/bench.thrift'), 'utf8');
    const { Result } = new thriftrw.Thrift({ source, strict: false }).Bench[method];
    return {
      i64: (value) => Buffer.from(value.toString(16).padStart(16, '0'), 'hex'),
      plain: (user) => ({ ...user, createdAt: user.createdAt.readBigInt64BE() }),
      encode: (success) => Result.toBuffer(new Result({ success })),
      decode: (bytes) => Result.fromBuffer(bytes).success,
    };
  },
  'protobuf.js'(method) {
    const root = protobuf.loadSync(fromRoot('bench/peers/bench.proto'));
    const isList = method === 'listUsers';
    const type = root.lookupType(isList ? 'Users' : 'User');
    return {
      i64: Number,
      // A field that holds its default is not sent, and is inherited.
      plain: (user) => ({ ...user, id: user.id, score: user.score }),
      encode: (value) => type.encode(isList ? { value } : value).finish(),
      decode: (bytes) => (isList ? type.decode(bytes).value : type.decode(bytes)),
    };
  },
  JSON: () => ({
    i64: Number,
    encode: (value) => Buffer.from(JSON.stringify(value)),
    decode: (bytes) => JSON.parse(bytes.toString()),
  }),
};

/** Steps a second. `isRight` sees every result, which also keeps the work from being left out. */
function rate(step, isRight, ms) {
  const start = performance.now();
  let n = 0;
  do {
    for (const end = n + 32; n < end; n++) {
      if (!isRight(step(n), n)) throw new Error(`Step ${n} gave a wrong result.`);
    }
  } while (performance.now() - start < ms);
  return (1000 * n) / (performance.now() - start);
}

/** In a process for each codec and method, so that none shapes the optimiser's view of another. */
function serve(name, method) {
  const { i64, plain = (user) => user, encode, decode } = CODECS[name](method);
  const { check, checkFully } = WORK[method];
  const users = makeUsers(i64);
  const values = method === 'getUser' ? users : [users.slice(0, 100)];
  const encoded = values.map(encode);
  const nth = (list, n) => list[n % list.length];
  process.on('message', (ms) => {
    values.forEach((value, n) => {
      const result = decode(encode(value));
      checkFully(Array.isArray(result) ? result.map(plain) : plain(result), n);
    });
    const hasLength = (bytes, n) => bytes.length === nth(encoded, n).length;
    process.send({
      bytes: median(encoded.map(({ length }) => length)),
      encode: rate((n) => encode(nth(values, n)), hasLength, ms),
      decode: rate((n) => decode(nth(encoded, n)), check, ms),
    });
  });
}

export async function run() {
  for (const [method, title] of Object.entries(METHODS)) {
    const all = Object.keys(CODECS).map((name) => {
      return { name, child: startNode(new URL(import.meta.url), [name, method]), rounds: [] };
    });
    // Round 0 warms up.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const { child, rounds } of round % 2 === 0 ? all : all.toReversed()) {
        child.send(ROUND_MS);
        const result = await child.waitForMessage();
        if (round > 0) rounds.push(result);
      }
    }
    await Promise.all(all.map(({ child }) => child.stop()));
    const rows = all.map(({ name, rounds }) => {
      const perSecond = (key) => figure(median(rounds.map((round) => round[key])));
      const ratio = (key) => median(rounds.map((round, i) => round[key] / all[0].rounds[i][key]));
      return {
        Codec: name,
        Bytes: rounds[0].bytes,
        'Encodes/s': perSecond('encode'),
        'Encode ratio': ratio('encode').toFixed(2),
        'Decodes/s': perSecond('decode'),
        'Decode ratio': ratio('decode').toFixed(2),
      };
    });
    printTable(`${title}: medians of ${ROUNDS} rounds, and ratios to "${BASE}"`, rows);
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) serve(...process.argv.slice(2));
