// Apache's Node library as server and client: `node-peer.js GENERATED KEYS`. peers.js has the commands.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import thrift from 'thrift';

const HOST = '127.0.0.1';
const load = (name) => createRequire(`${process.argv[2]}/`)(`./${name}.js`);
const { Colour, Missing, Point } = load('common_types');
const { Refused, Sample, Tree } = load('exchange_types');
const [Exchange, Newer] = [load('Exchange'), load('Newer')];

const [key, cert, ca] = ['peer.key', 'peer.pem', 'ours.pem'].map((name) =>
  readFileSync(`${process.argv[3]}/${name}`),
);
const tlsOf = (link) =>
  ({ tls: { key, cert, ca }, mutual: { key, cert, ca, requestCert: true } })[link];

const int64 = (hex) => new thrift.Int64(hex);
const LEAST = '8000000000000000';
const tree = (label, ...children) => new Tree({ label, children });

/** With no `structKeys`: a plain object cannot hold them, and writing one throws. */
function sample() {
  const value = new Sample({
    yes: true,
    no: false,
    bools: [true, false, true],
    oldByte: -7,
    i8s: [-128, 0, 127],
    i16s: [-32768, -1, 32767],
    i32s: [-2147483648, -1, 2147483647],
    i64s: [LEAST, 'ffffffffffffffff', '20000000000001', '7fffffffffffffff'].map(int64),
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
    words: ['one', 'two'],
    nested: { k: [[1], []] },
    emptyMap: {},
    enumKeys: { [Colour.RED]: 0.5, [Colour.GREEN]: 2 },
    i64Keys: { 100: 'hundred', '9223372036854775807': 'most' },
    boolKeys: { false: 'no', true: 'yes' },
    many: Array.from({ length: 40_000 }, (_, i) => i * 50_000),
    farField: 9,
  });
  return Object.assign(value, { protoKey: { ['__proto__']: 1 } });
}

const inspect = (value) =>
  Object.entries(sample())
    .filter(([name, own]) => !isDeepStrictEqual(own, value[name]))
    .map(([name]) => name);

/** They call back at once, since under THeader a later reply loses its frame. */
function handlers(name) {
  let noted = '';
  const failures = [
    null,
    new Refused({ reason: 'nö', code: int64(LEAST) }),
    new Missing({ at: { x: 5, y: 6 } }),
    new Error('undeclared'),
  ];
  return {
    whoami: (done) => done(null, name),
    inspect: (value, done) => done(null, inspect(value)),
    sample: (done) => done(null, sample()),
    subtract: (left, right, done) => done(null, left - right),
    page: (limit, done) => done(null, limit),
    attempt: (outcome, done) => done(failures[outcome]),
    note: (text) => (noted = text),
    noted: (done) => done(null, noted),
  };
}

/** A generated client flushes the transport, which skips the protocol's step that adds the frame. */
function HeaderCalls(transport) {
  thrift.THeaderProtocol.call(this, transport);
}
Object.setPrototypeOf(HeaderCalls.prototype, thrift.THeaderProtocol.prototype);
HeaderCalls.prototype.writeMessageEnd = function () {
  this.trans.writeHeaders();
};

function OldBinary(transport) {
  thrift.TBinaryProtocol.call(this, transport, false, false);
}
Object.setPrototypeOf(OldBinary.prototype, thrift.TBinaryProtocol.prototype);

const PROTOCOLS = {
  binary: thrift.TBinaryProtocol,
  'old-binary': OldBinary,
  compact: thrift.TCompactProtocol,
  json: thrift.TJSONProtocol,
};

function layersOf(command, transport, protocol) {
  const layer = transport === 'framed' ? thrift.TFramedTransport : thrift.TBufferedTransport;
  if (transport !== 'header') return { transport: layer, protocol: PROTOCOLS[protocol] };
  return { transport: layer, protocol: command === 'serve' ? thrift.THeaderProtocol : HeaderCalls };
}

async function serve(layers, { isHttp, multiplexed, link, place }) {
  let processor = new Exchange.Processor(handlers('first'));
  if (multiplexed) {
    const first = processor;
    processor = new thrift.MultiplexedProcessor();
    processor.registerProcessor('First', first);
    processor.registerProcessor('Second', new Exchange.Processor(handlers('second')));
  }
  const tls = tlsOf(link);
  const server = isHttp
    ? thrift.createWebServer({ services: { '/rpc': { ...layers, processor } }, tls })
    : thrift.createMultiplexServer(processor, { ...layers, tls });
  server.on('error', console.error);
  await once(server.listen(link === 'unix' ? place : { port: 0, host: HOST }), 'listening');
  return server.address().port ?? place;
}

async function converse(client, multiplexed) {
  assert.equal(await client.whoami(), multiplexed ? 'second' : 'first');
  assert.equal(await client.subtract(10, 3), 7);
  await client.attempt(0);
  await assert.rejects(client.attempt(1), { name: 'Refused', reason: 'nö', code: int64(LEAST) });
  await assert.rejects(client.attempt(2), { name: 'Missing', at: new Point({ x: 5, y: 6 }) });
  const { INTERNAL_ERROR, UNKNOWN_METHOD } = thrift.Thrift.TApplicationExceptionType;
  await assert.rejects(client.attempt(3), { type: INTERNAL_ERROR });
  await assert.rejects(client.added({ x: 1, y: 1 }), { type: UNKNOWN_METHOD });
  await client.note('from the peer');
  // Over HTTP it sends the next call on another connection, without waiting for this one.
  while ((await client.noted()) !== 'from the peer');
  return `sent=${await client.inspect(sample())} received=${inspect(await client.sample())}`;
}

function connect(layers, { isHttp, link, place }) {
  const tls = tlsOf(link);
  if (isHttp) {
    return thrift.createHttpConnection(HOST, Number(place), {
      ...layers,
      path: '/rpc',
      headers: {
        'tk-timeout': 60_000,
        'tk-key': 'the key of the exchange',
        'tk-app': 'shop',
        'tk-meta-tenant': 'acme',
      },
      https: tls !== undefined,
      nodeOptions: tls,
    });
  }
  if (link === 'unix') return thrift.createUDSConnection(place, layers);
  if (tls) return thrift.createSSLConnection(HOST, Number(place), { ...layers, ...tls });
  return thrift.createConnection(HOST, Number(place), layers);
}

async function call(layers, dialect) {
  const { multiplexed } = dialect;
  const connection = connect(layers, dialect);
  const client = multiplexed
    ? new thrift.Multiplexer().createClient('Second', Newer, connection)
    : thrift.createClient(Newer, connection);
  // The library leaves calls pending when their connection fails.
  const broken = new Promise((_, reject) => connection.on('error', reject).on('close', reject));
  return Promise.race([converse(client, multiplexed), broken]).finally(() =>
    connection.destroy?.(),
  );
}

for await (const line of createInterface({ input: process.stdin })) {
  const [tag, command, transport, protocol, multiplexed, link, place] = line.split(' ');
  const action = command === 'serve' ? serve : call;
  const dialect = {
    isHttp: transport === 'http',
    multiplexed: multiplexed === 'true',
    link,
    place,
  };
  action(layersOf(command, transport, protocol), dialect).then(
    (answer) => console.log(`${tag} ok ${answer}`),
    (error) => console.log(`${tag} failed ${JSON.stringify(error?.stack ?? 'closed')}`),
  );
}
