// docs/interop.md has this matrix, and the reason for each fault.
import assert from 'node:assert/strict';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { implement, startServer } from 'thriftkeeper/server';
import { selfSigned } from '../kit/certificates.js';
import { defer, recordingLogger, startFaultProxy } from '../kit/index.js';
import { converse, Exchange, handlers, Newer, SAMPLE } from './our-end.js';
import { START } from './peers.js';

function dialects(transports, protocols, securities = ['plain']) {
  return securities.flatMap((security) =>
    transports.flatMap((transport) =>
      protocols.flatMap((protocol) =>
        [false, true].map((multiplexed) => ({ transport, protocol, multiplexed, security })),
      ),
    ),
  );
}

const USUAL = dialects(['unframed', 'framed'], ['binary', 'old-binary', 'compact']);
const single = (...args) => dialects(...args).filter(({ multiplexed }) => !multiplexed);
const JSON_AND_ZLIB = [
  ...single(['unframed', 'framed'], ['json']),
  ...single(['unframed+zlib', 'framed+zlib'], ['binary', 'compact']),
];
const DIALECTS = {
  Java: [
    ...USUAL,
    ...dialects(['unframed', 'framed'], ['binary', 'compact'], ['tls', 'mutual']),
    ...JSON_AND_ZLIB,
    ...single(['sasl'], ['binary', 'compact'], ['plain', 'tls']),
  ],
  Python: [
    ...USUAL,
    ...dialects(['header', 'header+zlib'], ['binary', 'compact']),
    ...JSON_AND_ZLIB,
    ...single(['framed-header'], ['binary', 'compact']),
  ],
  Node: [...USUAL, ...dialects(['header'], ['binary'])],
};

/** That of PlainLogin.java. */
const LOGIN = { username: 'ann', password: 'pässword' };

/**
 * The fields of the sample that a peer itself reads or writes wrongly. They must be exactly these,
 * so that one which is mended leaves the docs too.
 */
function faultsOf(peerName, { protocol }) {
  if (peerName !== 'Node') return { read: [], wrote: [] };
  const compact = (field) => (protocol === 'compact' ? [field] : []);
  return {
    read: [...compact('bools'), 'i64Keys', ...compact('boolKeys'), 'structKeys', 'protoKey'],
    wrote: ['negativeZero', 'smallPowerOfTwo', 'i64Keys', 'boolKeys', 'structKeys', 'protoKey'],
  };
}

/** The dialect of a connection's first message, so that no cell passes by falling back to another. */
function dialectOnWire(bytes) {
  if (bytes.includes('\x01\0\0\0\x05PLAIN')) return { transport: 'sasl' };
  if (bytes[0] === 0x78) return { transport: 'unframed+zlib' };
  if (bytes[4] === 0x78) return { transport: 'framed+zlib' };
  if (bytes.readUInt16BE(8) === 0x0fff)
    return { ...dialectOnWire(bytes.subarray(4)), transport: 'framed-header' };
  const protocolAt = (at) =>
    ({ 0x80: 'binary', 0x82: 'compact', 0x5b: 'json' })[bytes[at]] ?? 'old-binary';
  if (bytes.readUInt16BE(4) === 0x0fff) {
    const protocol = { 0: 'binary', 2: 'compact' }[bytes[14]];
    return { transport: bytes[15] === 0 ? 'header' : 'header+zlib', protocol };
  }
  const framed = bytes.readInt32BE(0) === bytes.length - 4;
  return { transport: framed ? 'framed' : 'unframed', protocol: protocolAt(framed ? 4 : 0) };
}

/** A relay to `port`. `first()` gives what the client sent before the first reply. */
async function tap(port) {
  const proxy = await startFaultProxy(port);
  const chunks = [];
  proxy.observers.add((chunk) => proxy.bytes.replies === 0 && chunks.push(chunk));
  return { port: proxy.port, first: () => Buffer.concat(chunks) };
}

const titleOf = ({ transport, protocol, multiplexed, security }) =>
  [transport, protocol, multiplexed && 'multiplexed', security !== 'plain' && security]
    .filter(Boolean)
    .join(', ');

for (const [peerName, start] of Object.entries(START)) {
  describe(`interop with Apache's ${peerName} library`, () => {
    let peer, ours, java;
    before(async function () {
      this.timeout(90_000);
      [ours, java] = await Promise.all(['ours', 'java'].map(selfSigned));
      peer = await start({ ours, java });
    });

    /** No dialect is given: the server detects it. */
    async function ourServer(security) {
      const callers = [];
      const mutual = security === 'mutual' && { ca: java.cert, requestCert: true };
      const server = await startServer({
        services: [
          implement(Exchange, handlers('first', callers), { name: 'First' }),
          implement(Exchange, handlers('second', callers), { name: 'Second' }),
        ],
        registry: false,
        host: '127.0.0.1',
        tls: security === 'plain' ? undefined : { ...ours, ...mutual },
        logger: recordingLogger(),
      });
      defer(() => server.close());
      return { port: server.port, callers };
    }

    /** Our client always writes the strict header, and reads what it is sent. */
    async function ourClient({ transport, protocol, multiplexed, security }, port, sasl = LOGIN) {
      const client = await getBalancedClient(Newer, {
        addresses: [`127.0.0.1:${port}`],
        // Left out for unframed binary, which must be the default.
        transport: /^(unframed|sasl)/.test(transport) ? undefined : transport.replace('+zlib', ''),
        protocol: protocol.endsWith('binary') ? undefined : protocol,
        compression: transport.endsWith('+zlib') ? 'zlib' : undefined,
        sasl: transport === 'sasl' ? sasl : undefined,
        multiplexed: multiplexed && 'Second',
        tls: security === 'plain' ? false : { ca: java.cert, ...(security === 'mutual' && ours) },
        logger: recordingLogger(),
      });
      defer(() => closeClient(client, { timeoutMs: 0 }));
      return client;
    }

    for (const dialect of DIALECTS[peerName]) {
      const faults = faultsOf(peerName, dialect);

      it(`its client calls our server: ${titleOf(dialect)}`, async () => {
        const { port, callers } = await ourServer(dialect.security);
        const relay = await tap(port);
        assert.deepEqual(await peer.call(dialect, relay.port), faults);
        const { transport, protocol, security } = dialect;
        if (security === 'plain') {
          // SASL and zlib hide the protocol.
          assert.deepEqual({ protocol, ...dialectOnWire(relay.first()) }, { transport, protocol });
        }
        assert.deepEqual(callers, [dialect.security === 'mutual' ? 'CN=java' : undefined]);
      });

      it(`our client calls its server: ${titleOf(dialect)}`, async () => {
        const client = await ourClient(dialect, await peer.serve(dialect));
        // Node's library leaves the type out of each application exception that it writes.
        const unknownMethod = peerName === 'Node' ? 'INTERNAL' : 'UNKNOWN_METHOD';
        assert.deepEqual(await converse(client, dialect.multiplexed), { ...faults, unknownMethod });
      });
    }

    const [plain] = USUAL;

    it('notices values that are changed', async () => {
      const client = await ourClient(plain, await peer.serve(plain));
      const changes = { no: true, i64s: [0n], absent: '', defaulted: 1, farField: undefined };
      const known = faultsOf(peerName, plain).read;
      const noticed = await client.inspect({ ...SAMPLE, ...changes });
      assert.deepEqual(new Set(noticed), new Set([...known, ...Object.keys(changes)]));
    });

    if (peerName !== 'Java') return;
    const [tls, mutual] = ['tls', 'mutual'].map((security) => ({ ...plain, security }));

    it('refuses our client for a wrong SASL password, or for none', async () => {
      const sasl = { ...plain, transport: 'sasl' };
      const port = await peer.serve(sasl);
      const stranger = await ourClient(sasl, port, { ...LOGIN, password: 'wrong' });
      await assert.rejects(stranger.whoami(), {
        code: 'UNAUTHENTICATED',
        executed: 'no',
        message: /No such login/,
      });
      await assert.rejects((await ourClient(plain, port)).whoami(), /`sasl`/);
    });

    it('is refused by our server under mutual TLS when it has no certificate', async () => {
      const { port, callers } = await ourServer('mutual');
      await assert.rejects(peer.call(tls, port), /TTransportException/);
      assert.deepEqual(callers, []);
    });

    it('refuses our client under mutual TLS when that has no certificate', async () => {
      const client = await ourClient(tls, await peer.serve(mutual));
      await assert.rejects(client.whoami(), { code: 'UNAVAILABLE' });
    });
  });
}
