// A server with default options and HTTP, whose `blob` answers late and whose `echo` never does.
import { setTimeout as delay } from 'node:timers/promises';
import { implement, startServer } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { labHandlers } from '../kit/lab.js';

const stalled = [];
let blobs = 0;
const handlers = {
  ...labHandlers('lab'),
  blob: (size) => delay(50).then(() => (blobs++, Buffer.allocUnsafe(size))),
  echo: (text) => new Promise((resolve) => stalled.push(() => resolve(text.slice(0, 1)))),
};
const { port } = await startServer({
  services: [implement(Lab, handlers)],
  registry: false,
  host: '127.0.0.1',
  http: true,
  limits: JSON.parse(process.argv[2] ?? '{}'),
});
process.on('message', (message) => {
  if (message === 'release') for (const release of stalled.splice(0)) release();
  process.send({ blobs, stalled: stalled.length, peakMb: process.resourceUsage().maxRSS / 1024 });
});
process.send({ port });
