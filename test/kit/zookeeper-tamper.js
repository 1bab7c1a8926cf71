import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { defer } from './clean-up.js';

function onPackets(socket, listener) {
  let rest = Buffer.alloc(0);
  let count = 0;
  socket.on('data', (chunk) => {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= 4 && rest.length >= 4 + rest.readInt32BE()) {
      const size = 4 + rest.readInt32BE();
      listener(rest.subarray(0, size), count++ === 0);
      rest = rest.subarray(size);
    }
  });
}

/**
 * A relay to a real ZooKeeper that answers some requests itself, as servers of other versions or
 * under load do. `decide({ opcode, packet })` gives `undefined` to pass a request on, or
 * `{ code, hangUp }`; without a `code`, there is no answer. `greetings` has each first packet.
 */
export async function tamperWith({ port, chroot }, decide) {
  const sockets = new Set();
  const greetings = [];
  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: '127.0.0.1', port, noDelay: true });
    for (const socket of [client, server]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => (client.end(), server.destroy()));
    }
    onPackets(server, (packet) => client.write(packet));
    onPackets(client, (packet, isFirst) => {
      if (isFirst) greetings.push(packet);
      const verdict = isFirst ? undefined : decide({ opcode: packet.readInt32BE(8), packet });
      if (!verdict) return void server.write(packet);
      const reply = Buffer.alloc(20);
      reply.writeInt32BE(16);
      packet.copy(reply, 4, 4, 8);
      reply.writeInt32BE(verdict.code ?? 0, 16);
      if (verdict.code) client.write(reply);
      if (verdict.hangUp) server.destroy();
    });
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  defer(() => {
    for (const socket of sockets) socket.destroy();
    relay.close();
  });
  return { address: `127.0.0.1:${relay.address().port}${chroot}`, greetings };
}
