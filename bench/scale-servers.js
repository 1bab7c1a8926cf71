// Many servers of one service in one process, for scale.js. Each has a port and a node of its own.
import { subscribe } from 'node:diagnostics_channel';
import { createServer } from 'node:net';
import { connectRegistry } from 'thriftkeeper/registry';
import { implement, startServer } from 'thriftkeeper/server';
import { Bench } from '../gen-nodejs/bench.js';
import { now } from '../test/election/machine-clock.js';
import { recordingLogger } from '../test/kit/recording-logger.js';
import { handlersFor, makeUsers } from './work.js';

const [address, size] = process.argv.slice(2);
const logger = recordingLogger();
const registry = await connectRegistry(address, { logger });
const services = [implement(Bench, handlersFor(makeUsers(BigInt)))];
const servers = await Promise.all(
  Array.from({ length: Number(size) }, () =>
    startServer({ services, registry, logger, host: '127.0.0.1' }),
  ),
);
await Promise.all(servers.map((server) => server.setServing(false)));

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
