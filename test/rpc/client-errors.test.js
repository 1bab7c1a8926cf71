// What a client's errors say, also of servers that other stacks run.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { instancesOf, withOptions } from 'thriftkeeper/client';
import { Refused } from '../../gen-nodejs/lab.js';
import { defer, recordingLogger } from '../kit/index.js';
import { failureOf, heldHandler, labClient, labPair, tally } from '../kit/lab.js';

const int = (value) => Buffer.from(new Int32Array([value]).buffer).reverse();
const text = (value) => Buffer.concat([int(Buffer.byteLength(value)), Buffer.from(value)]);
const hex = (digits) => Buffer.from(digits, 'hex');
const message = (type, name, seqId, ...fields) =>
  Buffer.concat([hex(`8001000${type}`), text(name), int(seqId), ...fields, hex('00')]);
const reply = (name, seqId, value) => message(2, name, seqId, hex('0b0000'), text(value));
const unknownMethod = (name, seqId, said) =>
  message(3, name, seqId, hex('0b0001'), text(said), hex('080002'), int(1));

/** A framed server that, like Java's, hangs up on a frame of over 16,384,000 bytes. */
async function foreignServer(answer) {
  const server = createServer((socket) => {
    let bytes = Buffer.alloc(0);
    defer(() => socket.destroy());
    socket
      .on('error', () => {})
      .on('data', (chunk) => {
        for (bytes = Buffer.concat([bytes, chunk]); bytes.length >= 4;) {
          const size = bytes.readInt32BE(0);
          if (size > 16_384_000) return socket.destroy();
          if (bytes.length < 4 + size) return;
          const nameEnd = 12 + bytes.readInt32BE(8);
          const out = answer(bytes.toString('utf8', 12, nameEnd), bytes.readInt32BE(nameEnd));
          socket.write(Buffer.concat([int(out.length), out]));
          bytes = bytes.subarray(4 + size);
        }
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

const clientOf = async (answer, options) =>
  labClient({ addresses: [await foreignServer(answer)], transport: 'framed', ...options });

describe("another stack's UNKNOWN_METHOD", () => {
  for (const [said, executed] of [
    ["Invalid method name: 'whoami'", 'no'],
    ["Invalid method name: 'Lab:whoami'", 'no'],
    ['Unknown function whoami', 'no'],
    ['Method name whoami not found', 'no'],
    ["Invalid method name: 'charge'", 'maybe'],
    ["Invalid method name: 'whoami2'", 'maybe'],
    ['UNKNOWN_METHOD: No method "whoami". [call 0, executed: no]', 'maybe'],
    ['', 'maybe'],
  ]) {
    it(`is executed: ${executed} when it says "${said}"`, async () => {
      const client = await clientOf((name, seqId) => unknownMethod(name, seqId, said));
      await assert.rejects(client.whoami(), { code: 'UNKNOWN_METHOD', executed });
    });
  }
});

describe('a connection with one call at a time', () => {
  it('fails the call at once on a reply with another sequence id', async () => {
    const client = await clientOf((name) => reply(name, 0, 'x'), { timeoutMs: 600_000 });
    await assert.rejects(client.whoami(), {
      code: 'INVALID_DATA',
      executed: 'maybe',
      message: /sequence id 0, and the call had \d+\.$/,
    });
  });

  it('passes over the refusals of oneway calls', async () => {
    const answer = (name, seqId) => (name === 'note' ? unknownMethod : reply)(name, seqId, 'x');
    const client = await clientOf(answer, { pool: { max: 1 } });
    await Promise.all([client.note('a'), client.note('b')]);
    assert.equal(await client.whoami(), 'x');
  });

  it('ejects nobody for a request over the limit of every server, and names that cause', async () => {
    const answer = (name, seqId) => reply(name, seqId, 'x');
    const addresses = await Promise.all([1, 2, 3].map(() => foreignServer(answer)));
    const logger = recordingLogger();
    const client = await labClient({
      addresses,
      transport: 'framed',
      idempotent: ['blob'],
      logger,
    });
    const error = await failureOf(client.blob(1, Buffer.alloc(16_500_000)));
    assert.match(
      error.message,
      /took 165\d+ bytes, which may be over the server's limit.*16,384,000/,
    );
    assert.doesNotMatch(error.message, /Does it speak/);
    assert.deepEqual(
      instancesOf(client).map(({ healthy }) => healthy),
      [true, true, true],
    );
    assert.deepEqual([await tally(9, () => client.whoami()), logger.entries], [{ x: 9 }, []]);
  });
});

describe("an error's stack", () => {
  const handlers = {
    whoami: () => assert.fail('a bug'),
    echo: () => Promise.reject(new Refused({})),
    work: heldHandler(),
  };
  for (const interceptors of [[], [(next) => async (call) => await next(call)]]) {
    it(`has the functions that await the call, with ${interceptors.length} interceptors`, async () => {
      const { client } = await labPair({ handlers }, { interceptors });
      const loadProfile = async (call) => void (await call());
      const renderPage = async (call) => void (await loadProfile(call));
      for (const call of [
        () => client.whoami(),
        () => client.echo('declared'),
        () => withOptions(client, { timeoutMs: 10 }).work(0, 0),
        () => withOptions(client, { instance: '127.0.0.1:1' }).whoami(),
        () => client.echo(7),
      ]) {
        assert.match(
          (await failureOf(renderPage(call))).stack,
          /loadProfile[^]*renderPage/,
          String(call),
        );
      }
    });
  }
});

describe('a timeout of 0 or less', () => {
  it('fails the call unsent, as a deadline that has passed', async () => {
    const { client } = await labPair();
    for (const timeoutMs of [0, -12.5]) {
      await assert.rejects(withOptions(client, { timeoutMs }).whoami(), {
        code: 'DEADLINE_EXCEEDED',
        executed: 'no',
      });
    }
    assert.throws(() => withOptions(client, { timeoutMs: NaN }), /expected a number of ms/);
  });
});
