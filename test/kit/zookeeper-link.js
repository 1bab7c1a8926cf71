import { once } from 'node:events';
import { connect } from 'node:net';
import { startFaultProxy } from './fault-proxy.js';

const CLOSE_SESSION = -11;
/** Length, protocol version, timeout, session id, and a password of 16 bytes with its length. */
const GRANT_BYTES = 4 + 4 + 4 + 8 + 4 + 16;

function frame(...parts) {
  const body = Buffer.concat(parts);
  return Buffer.concat([int32(body.length), body]);
}

function int32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** Resumes a session from the server's grant of it, and closes it, as Curator's tests do. */
async function endSession(port, grant) {
  const socket = connect(port, '127.0.0.1');
  const closed = once(socket, 'close');
  socket.write(frame(int32(0), Buffer.alloc(8), grant.subarray(8, GRANT_BYTES)));
  socket.once('data', (answer) => {
    const alreadyOver = answer.readInt32BE(8) <= 0;
    if (!alreadyOver) socket.write(frame(int32(1), int32(CLOSE_SESSION)));
  });
  await closed;
}

/**
 * A fault proxy in front of a ZooKeeper. Its `address` has the chroot, and `expireSession()` ends,
 * on the server and at once, every session that was opened through it.
 */
export async function linkTo(port, chroot = '') {
  const proxy = await startFaultProxy(port);
  const greeted = new WeakSet();
  const grants = new Map();
  const recordGrant = (chunk, direction, link) => {
    if (direction !== 'replies' || greeted.has(link)) return;
    greeted.add(link);
    if (chunk.length >= GRANT_BYTES && chunk.readInt32BE(8) > 0) {
      grants.set(chunk.toString('hex', 12, 20), chunk);
    }
  };
  proxy.observers.add(recordGrant);
  proxy.address += chroot;
  proxy.expireSession = async () => {
    if (grants.size === 0) throw new Error('No session was opened through this link.');
    const ending = [...grants.values()];
    grants.clear();
    // Otherwise the client could take its session back between our two steps.
    await proxy.withoutNewConnections(() =>
      Promise.all(ending.map((grant) => endSession(proxy.targetPort, grant))),
    );
  };
  return proxy;
}
