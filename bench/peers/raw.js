// The limit: sockets that echo as many bytes as a reply has, batched as ours are, with no codec.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect as openSocket, createServer } from 'node:net';

const ZEROS = Buffer.alloc(2 ** 24);
const BATCH = 16;

const open = (port) => openSocket({ port, host: '127.0.0.1', noDelay: true });

async function listen(accept) {
  const server = createServer({ noDelay: true }, (socket) => accept(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

const forward = (from, to) => from.on('data', (chunk) => to.write(chunk));

/** With `instances`, it gives a list of ports. */
export function serve({ instances: length }) {
  const start = () => listen((socket) => forward(socket, socket));
  return length ? Promise.all(Array.from({ length }, start)) : start();
}

export const relay = ({ port }) =>
  listen((socket) => {
    const next = open(port);
    forward(socket, next);
    forward(next, socket);
  });

/** Several sockets are used at random, and written at the end of the event loop's turn. */
export function connect({ port }) {
  if (!Array.isArray(port)) return sender(open(port), process.nextTick);
  const senders = port.map((each) => sender(open(each), setImmediate));
  return (bytes) => senders[Math.floor(Math.random() * senders.length)](bytes);
}

function sender(socket, later) {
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
    if (unsent === 0) later(flush);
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
