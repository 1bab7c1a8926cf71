import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { constants, deflateRawSync, deflateSync, inflateSync } from 'node:zlib';
import { withOptions } from 'thriftkeeper/client';
import { defer, fromRoot, startNode, startProgram, until } from '../kit/index.js';
import { failureOf, heldHandler, labClient, labPair } from '../kit/lab.js';

const MB = 2 ** 20;
const SERVER = 'test/rpc/small-heap-server.js';
const int = (value) => Buffer.from(new Int32Array([value]).buffer).reverse();
const hex = (digits) => Buffer.from(digits, 'hex');
const head = (name) =>
  Buffer.concat([hex('80010001'), int(name.length), Buffer.from(name), int(1)]);
const blobCall = (size) => Buffer.concat([head('blob'), hex('080001'), int(size), hex('00')]);

async function rawClient(port) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  defer(() => socket.destroy());
  await once(socket, 'connect');
  return socket;
}

describe('a server with a heap of 256 MB', function () {
  this.timeout(60_000);
  let child, port, client;
  const ask = (message = 'state') => (child.send(message), child.waitForMessage());
  const newClient = () => labClient({ addresses: [`127.0.0.1:${port}`], transport: 'header' });

  async function start(limits = {}) {
    child = startNode(SERVER, [JSON.stringify(limits)], { execArgv: ['--max-old-space-size=256'] });
    ({ port } = await child.waitForMessage());
    client = await newClient();
  }

  async function assertStillServes() {
    assert.equal(await client.whoami(), 'lab');
    assert.equal((await client.blob(MB, Buffer.alloc(MB))).length, MB);
    const { peakMb } = await ask();
    assert.ok(peakMb < 500, `it took ${peakMb} MB`);
  }

  it('refuses 16 million empty structs in 15 KB of zlib', async () => {
    await start();
    const count = 16_000_000;
    const list = [head('climb'), hex('0c00010f00010c'), int(count), Buffer.alloc(count + 2)];
    const frame = [hex('0fff000000000001000100010100'), deflateSync(Buffer.concat(list))];
    const socket = await rawClient(port);
    socket.write(Buffer.concat([int(Buffer.concat(frame).length), ...frame]));
    const [reply] = await once(socket, 'data');
    assert.match(`${reply}`, /TOO_LARGE: .*maxMemoryBytes.*executed: no/);
    await assertStillServes();
  });

  it('refuses millions of structs through TZlibTransport, SASL, TTHeader, JSON and HTTP', async () => {
    await start();
    const count = 4_000_000;
    const list = [head('climb'), hex('0c00010f00010c'), int(count), Buffer.alloc(count + 2)];
    const binary = Buffer.concat(list);
    const json = `[1,"climb",1,1,{"1":{"rec":{"1":{"lst":["rec",${count}${',{}'.repeat(count)}]}}}}]`;
    const framed = (...parts) => Buffer.concat([int(Buffer.concat(parts).length), ...parts]);
    const flushed = { finishFlush: constants.Z_SYNC_FLUSH };
    const login = [hex('01'), framed(Buffer.from('PLAIN')), hex('05'), framed(hex('00610062'))];
    for (const [request, unpack = String] of [
      [deflateSync(binary, flushed), (reply) => `${inflateSync(reply, flushed)}`],
      [Buffer.concat([...login, framed(binary)])],
      [framed(hex('1000000000000001000100000000'), binary)],
      [`POST / HTTP/1.1\r\nhost: a\r\ncontent-length: ${json.length}\r\n\r\n${json}`],
    ]) {
      const socket = await rawClient(port);
      const chunks = [];
      socket.on('data', (chunk) => chunks.push(chunk)).write(request);
      await until(() => /TOO_LARGE: .*maxMemoryBytes/.test(unpack(Buffer.concat(chunks))));
    }
    await assertStillServes();
  });

  it('reads a JSON string of 20 million control characters and an escape', async () => {
    await start();
    const socket = await rawClient(port);
    socket.write(
      `[1,"note",4,1,{"1":{"str":"${'\x01'.repeat(20_000_000)}\\n"}}][1,"whoami",1,2,{}]`,
    );
    const [reply] = await once(socket, 'data');
    assert.match(`${reply}`, /"lab"/);
    await assertStillServes();
  });

  it('closes a zlib stream whose message inflates without end', async () => {
    await start();
    const list = [head('climb'), hex('0c00010f00010c'), int(1000)];
    const struct = Buffer.concat([hex('0b0009'), int(MB), Buffer.alloc(MB + 1)]);
    const flushed = { finishFlush: constants.Z_SYNC_FLUSH };
    const rest = Array(1000).fill(deflateRawSync(struct, flushed));
    (await rawClient(port)).write(
      Buffer.concat([deflateSync(Buffer.concat(list), flushed), ...rest]),
    );
    await child.waitForLine(/a message of \d+ bytes is over .*maxMemoryBytes/);
    await assertStillServes();
  });

  for (const kind of ['framed', 'unframed']) {
    it(`reads 100 ${kind} messages of 2 MB a few at a time, and runs them all`, async () => {
      await start();
      const padding = Buffer.alloc(2_000_000);
      const before = Buffer.concat([head('whoami'), hex('0b0009'), int(padding.length)]);
      const prefix = kind === 'framed' ? [int(before.length + padding.length + 1)] : [];
      const sockets = await Promise.all(Array.from({ length: 100 }, () => rawClient(port)));
      const replies = sockets.map((socket) => once(socket, 'data'));
      for (const socket of sockets) {
        socket.write(Buffer.concat([...prefix, before]));
        socket.write(padding);
      }
      await until(() => sockets.some(({ writableLength }) => writableLength === 0));
      for (let call = 0; call < 20; call++) assert.equal(await client.whoami(), 'lab');
      for (const socket of sockets) socket.write(hex('00'));
      for (const [reply] of await Promise.all(replies)) assert.match(`${reply}`, /lab\0$/);
      await assertStillServes();
    });
  }

  it('drops the replies of three callers that ask for 900 of 1.5 MB and never read', async () => {
    await start({ messageTimeoutMs: 3000 });
    for (let caller = 0; caller < 3; caller++) {
      (await rawClient(port)).pause().write(Buffer.concat(Array(900).fill(blobCall(1.5 * MB))));
    }
    await child.waitForLine(/Shed \d+ calls.*Lab\.blob: The reply was dropped/);
    await assertStillServes();
    await child.waitForLine(/Closed the connection.*replies unread for 3000 ms/);
  });

  it('refuses at once a frame that could never fit', async () => {
    await start();
    const sockets = await Promise.all(Array.from({ length: 16 }, () => rawClient(port)));
    const body = Buffer.alloc(80 * MB);
    for (const socket of sockets) {
      socket.resume().write(Buffer.concat([int(95 * MB), head('blob')]));
      socket.write(body);
    }
    await until(() => sockets.every(({ destroyed }) => destroyed));
    await child.waitForLine(/a message of \d+ bytes is over .*maxMemoryBytes/);
    await assertStillServes();
  });

  it('reads 16 frames of 40 MB a few at a time, and answers them all', async () => {
    await start();
    const padding = Buffer.alloc(40 * MB);
    const before = Buffer.concat([head('close'), hex('0b0009'), int(padding.length)]);
    const sockets = await Promise.all(Array.from({ length: 16 }, () => rawClient(port)));
    const replies = sockets.map((socket) => once(socket, 'data'));
    for (const socket of sockets) {
      socket.write(Buffer.concat([int(before.length + padding.length + 1), before]));
      socket.write(padding);
    }
    await until(() => sockets.some(({ writableLength }) => writableLength === 0));
    await assertStillServes();
    for (const socket of sockets) socket.write(hex('00'));
    assert.equal((await Promise.all(replies)).length, 16);
    await assertStillServes();
  });

  it('refuses calls of 2 MB to a stalled handler, and takes them again when it goes on', async () => {
    await start();
    const sender = await newClient();
    const text = 'x'.repeat(2 * MB);
    const calls = [];
    let refusal;
    while (refusal === undefined) {
      const count = calls.push(sender.echo(text).catch((error) => (refusal = error)));
      await until(async () => refusal || (await ask()).stalled === count, { intervalMs: 1 });
    }
    assert.match(
      `${refusal.code} ${refusal.executed} ${refusal}`,
      /^OVERLOADED no .*maxMemoryBytes/,
    );
    assert.equal(await sender.whoami(), 'lab');
    await ask('release');
    assert.deepEqual(await Promise.all(calls), [...Array(calls.length - 1).fill('x'), refusal]);
    await assertStillServes();
  });
});

describe('limits.maxMemoryBytes', () => {
  const text = 'x'.repeat(5000);
  for (const [what, send] of Object.entries({
    arguments: (client) => client.echo(text),
    metadata: (client) => withOptions(client, { metadata: { text } }).echo(''),
  })) {
    it(`refuses small calls whose ${what} fill it, and still serves smaller ones`, async () => {
      const echo = heldHandler();
      const { client } = await labPair({ limits: { maxMemoryBytes: MB }, handlers: { echo } });
      const calls = Array.from({ length: 300 }, () => send(client).catch((error) => error));
      assert.match(`${await calls.at(-1)}`, /maxMemoryBytes/);
      const padding = Buffer.alloc(100);
      const others = await Promise.all(Array.from({ length: 20 }, () => client.blob(1, padding)));
      assert.equal(others.length, 20);
      assert.ok(echo.calls.length * text.length < 0.8 * MB);
      for (const { resolve } of echo.calls) resolve('');
    });
  }

  for (const [what, callers, count, size] of [
    ['small replies', 1, 900, 60_000],
    ['one large reply each', 12, 1, 8 * MB],
  ]) {
    it(`still serves others while callers leave ${what} unread`, async () => {
      const blob = heldHandler();
      const limits = { maxMemoryBytes: callers === 1 ? 16 * MB : 64 * MB };
      const { server, client } = await labPair({ limits, handlers: { blob } });
      for (let caller = 0; caller < callers; caller++) {
        const socket = await rawClient(server.port);
        socket.pause().write(Buffer.concat(Array(count).fill(blobCall(size))));
      }
      await until(() => blob.calls.length === callers * count);
      for (const { resolve } of blob.calls) resolve(Buffer.alloc(size));
      await until(() => /The reply was dropped/.test(server.logger.messages('warn')));
      assert.equal(await client.whoami(), 'lab');
    });
  }

  it('logs a oneway call that is too large', async () => {
    const { server } = await labPair({ limits: { maxMemoryBytes: MB } });
    const note = [head('note'), hex('0b0001'), int(0.78 * MB), Buffer.alloc(0.78 * MB + 1)];
    (await rawClient(server.port)).write(Buffer.concat(note));
    await until(() => /oneway and so lost.*maxMemoryBytes/.test(server.logger.messages('warn')));
  });

  it('is told to our clients, and is all free again after calls of every outcome', async () => {
    const { client } = await labPair({ limits: { maxMemoryBytes: 4 * MB } });
    const tree = { children: Array(100_000).fill({}) };
    for (let round = 0; round < 5; round++) {
      for (const tooLarge of [client.blob(1, Buffer.alloc(3.5 * MB)), client.climb(tree)].map(
        failureOf,
      )) {
        assert.deepEqual([(await tooLarge).code, (await tooLarge).executed], ['TOO_LARGE', 'no']);
      }
      assert.equal((await client.blob(8 * MB, Buffer.alloc(2.9 * MB))).length, 8 * MB);
    }
  });
});

describe('a server that may open 128 files', () => {
  it('closes sockets that never sent a byte, so that new clients get in', async function () {
    if (process.platform !== 'linux') this.skip();
    const node = [process.execPath, fromRoot(SERVER)];
    const child = startProgram('sh', ['-c', 'ulimit -n 128; exec "$@"', 'sh', ...node], {
      ipc: true,
    });
    const { port } = await child.waitForMessage();
    for (let silent = 0; silent < 200; silent++) await rawClient(port);
    assert.equal(await (await labClient({ addresses: [`127.0.0.1:${port}`] })).whoami(), 'lab');
    await child.waitForLine(/never sent a byte.*128 open files/);
  });
});
