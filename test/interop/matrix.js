// What each peer's test file runs. docs/interop.md has the matrix, and the reason for each fault.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { selfSigned } from '../kit/certificates.js';
import { startFaultProxy, tempDir } from '../kit/index.js';
import { converse, ourClient, ourServer, SAMPLE } from './our-end.js';

/** Each combination. A link is 'tcp', 'tls', 'mutual' (TLS) or 'unix'. */
export function dialects(transports, protocols, links = ['tcp']) {
  return links.flatMap((link) =>
    transports.flatMap((transport) =>
      protocols.map((protocol) => ({ transport, protocol, multiplexed: false, link })),
    ),
  );
}

export const alsoMultiplexed = (list) =>
  list.flatMap((dialect) => [dialect, { ...dialect, multiplexed: true }]);

export const [PLAIN] = dialects(['unframed'], ['binary']);

/** What all four libraries have. */
export const COMMON = [
  ...alsoMultiplexed([
    ...dialects(['unframed', 'framed'], ['binary', 'old-binary', 'compact', 'json']),
    ...dialects(['http'], ['binary', 'compact', 'json']),
  ]),
  ...dialects(['unframed', 'framed', 'http'], ['binary', 'compact', 'json'], ['tls']),
  ...dialects(['unframed', 'framed', 'http'], ['binary'], ['mutual']),
];
export const ZLIB = dialects(
  ['unframed+zlib', 'framed+zlib'],
  ['binary', 'compact'],
  ['tcp', 'tls'],
);
export const UNIX = dialects(['unframed', 'framed'], ['binary', 'compact', 'json'], ['unix']);
export const SASL = dialects(['sasl'], ['binary', 'compact', 'json'], ['tcp', 'tls']);

const HEADERS = ['header', 'header+zlib', 'framed-header'];
export const THEADER = [
  ...alsoMultiplexed(dialects(HEADERS, ['binary', 'compact'])),
  ...dialects(HEADERS, ['binary'], ['tls', 'unix']),
];

/** The dialect of a connection's first message, so that no cell passes by falling back to another. */
function dialectOnWire(bytes) {
  const protocolAt = (at) =>
    ({ 0x80: 'binary', 0x82: 'compact', 0x5b: 'json' })[bytes[at]] ?? 'old-binary';
  if (bytes.indexOf('POST ') === 0)
    return { transport: 'http', protocol: protocolAt(bytes.indexOf('\r\n\r\n') + 4) };
  if (bytes.includes('\x01\0\0\0\x05PLAIN')) return { transport: 'sasl' };
  if (bytes[0] === 0x78) return { transport: 'unframed+zlib' };
  if (bytes[4] === 0x78) return { transport: 'framed+zlib' };
  if (bytes.readUInt16BE(8) === 0x0fff)
    return { ...dialectOnWire(bytes.subarray(4)), transport: 'framed-header' };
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

const titleOf = ({ transport, protocol, multiplexed, link }) =>
  [transport, protocol, multiplexed && 'multiplexed', link !== 'tcp' && link]
    .filter(Boolean)
    .join(', ');

/**
 * Adds the tests of one peer to the current suite: `both` ways, and those that only its client has.
 * `faultsOf(dialect)` gives the fields of the sample that the peer itself reads or writes wrongly,
 * and `serverFaultsOf` what else its server does wrong. They must be exactly these, so that one
 * which is mended leaves the docs too. Returns `{ peer, server, client }`, for further tests.
 */
export function testMatrix({
  start,
  both,
  clientOnly = [],
  faultsOf = () => ({ read: [], wrote: [] }),
  serverFaultsOf = () => ({}),
}) {
  let keys;
  const ends = {
    server: (dialect, options) => ourServer(dialect, keys, options),
    client: (dialect, place, options) => ourClient(dialect, place, keys, options),
  };

  before(async function () {
    this.timeout(240_000);
    const [ours, peer] = await Promise.all(['ours', 'peer'].map(selfSigned));
    keys = { ours, peer };
    const folder = tempDir({ 'peer.key': peer.key, 'peer.pem': peer.cert, 'ours.pem': ours.cert });
    ends.peer = await start(folder);
  });

  const newPlace = ({ link }) => (link === 'unix' ? join(tempDir(), 's') : 0);

  for (const dialect of [...both, ...clientOnly]) {
    const { transport, protocol, link } = dialect;

    it(`its client calls our server: ${titleOf(dialect)}`, async () => {
      const { place, callers } = await ends.server(dialect, { place: newPlace(dialect) });
      const relay = link === 'tcp' ? await tap(place) : undefined;
      assert.deepEqual(await ends.peer.call(dialect, relay?.port ?? place), faultsOf(dialect));
      if (relay) {
        // SASL and zlib hide the protocol.
        assert.deepEqual({ protocol, ...dialectOnWire(relay.first()) }, { transport, protocol });
      }
      const [{ peer, metadata, deadline }] = callers;
      assert.equal(peer.certificate?.subject, link === 'mutual' ? 'CN=peer' : undefined);
      if (transport === 'sasl') assert.equal(peer.app, 'ann');
      if (transport !== 'http') return;
      assert.deepEqual([peer.app, { ...metadata }], ['shop', { tenant: 'acme' }]);
      assert.ok(deadline > Date.now() && deadline < Date.now() + 61_000);
    });

    if (clientOnly.includes(dialect)) continue;

    it(`our client calls its server: ${titleOf(dialect)}`, async () => {
      const client = await ends.client(dialect, await ends.peer.serve(dialect, newPlace(dialect)));
      assert.deepEqual(await converse(client, dialect), {
        ...faultsOf(dialect),
        unknownMethod: ['UNKNOWN_METHOD', 'no'],
        ...serverFaultsOf(dialect),
      });
    });
  }

  it('notices values that are changed', async () => {
    const client = await ends.client(PLAIN, await ends.peer.serve(PLAIN));
    const changes = { no: true, i64s: [0n], absent: '', defaulted: 1, farField: undefined };
    const noticed = await client.inspect({ ...SAMPLE, ...changes });
    assert.deepEqual(new Set(noticed), new Set([...faultsOf(PLAIN).read, ...Object.keys(changes)]));
  });

  return ends;
}
