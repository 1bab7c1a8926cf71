// Many servers of one service in one process, for scale.js. Each has a port and a node of its own.
// Past `listening` of them, an instance is only its node.
import { subscribe } from 'node:diagnostics_channel';
import { createServer } from 'node:net';
import { connectRegistry } from 'thriftkeeper/registry';
import { implement, startServer } from 'thriftkeeper/server';
import { providerNode } from '../packages/discovery/dist/internal.js';
import { paths } from '../packages/store/dist/internal.js';
import { Bench } from '../gen-nodejs/bench.js';
import { now } from '../test/election/machine-clock.js';
import { recordingLogger } from '../test/kit/recording-logger.js';
import { connect } from '../test/registry/fixtures.js';
import { handlersFor, makeUsers } from './work.js';

const address = process.argv[2];
const [size, listening] = process.argv.slice(3).map(Number);
const logger = recordingLogger();
const registry = await connectRegistry(address, { logger });
const services = [implement(Bench, handlersFor(makeUsers(BigInt)))];
const servers = await Promise.all(
  Array.from({ length: listening }, () =>
    startServer({ services, registry, logger, host: '127.0.0.1' }),
  ),
);

const { store } = await connect(address);
const folder = paths.providers('default', 'Bench');
const model = JSON.parse((await store.get(`${folder}/${(await store.children(folder))[0]}`)).data);
await Promise.all(servers.map((server) => server.setServing(false)));
for (let n = listening; n < size; n++) {
  const { path, data } = providerNode({ ...model, host: `127.1.${n >> 8}.${n & 255}` });
  const setServing = (serving) =>
    serving ? store.create(path, Buffer.from(data), { ephemeral: true }) : store.delete(path);
  servers.push({ setServing });
}

let connections = 0;
subscribe('net.server.socket', ({ socket }) => {
  connections++;
  socket.once('close', () => connections--);
});

process.on('message', async ({ serving, count = 0 }) => {
  const began = now();
  await Promise.all(servers.slice(0, count).map((server) => server.setServing(serving)));
  process.send({ began, connections });
});

const echo = createServer({ noDelay: true }, (socket) =>
  socket.on('data', (bytes) => socket.write(bytes)),
);
echo.listen(0, '127.0.0.1', () => process.send({ echoPort: echo.address().port }));
