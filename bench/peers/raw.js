// The limit: sockets that echo as many bytes as a reply has, batched as ours are, with no codec.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect as open, createServer } from 'node:net';

const ZEROS = Buffer.alloc(2 ** 24);
const BATCH = 16;

export async function serve() {
  const server = createServer({ noDelay: true }, (socket) =>
    socket.on('error', () => {}).on('data', (chunk) => socket.write(chunk)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

export function connect({ port }) {
  const socket = open({ port, host: '127.0.0.1', noDelay: true });
  const waiting = [];
  let unsent = 0;
  let batched = 0;
  let received = 0;
  socket.on('data', ({ length }) => {
    for (received += length; waiting.length > 0 && received >= waiting[0].bytes;) {
      const { bytes, resolve } = waiting.shift();
      received -= bytes;
      resolve(bytes);
    }
  });
  const flush = () => {
    if (unsent > 0) socket.write(ZEROS.subarray(0, unsent));
    unsent = batched = 0;
  };
  return (bytes) => {
    if (unsent === 0) process.nextTick(flush);
    unsent += bytes;
    if (++batched === BATCH) flush();
    return new Promise((resolve) => waiting.push({ bytes, resolve }));
  };
}

export const adaptWork = ({ bytes }) => ({
  call: (send) => send(bytes),
  check: (echoed) => echoed === bytes,
  checkFully: (echoed) => assert.equal(echoed, bytes),
});
