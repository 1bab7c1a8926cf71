// A program that uses bootstrap as a user's would, and prints what happens in it.
import { setTimeout as delay } from 'node:timers/promises';
import { bootstrap, implement } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { labHandlers } from '../kit/lab.js';

const { failToLoad, failToShutDown, ...options } = JSON.parse(process.argv[2]);
const say = (what) => console.log(`${what} ${process.pid}`);

async function work(callId, ms) {
  say('working');
  return delay(ms, `${process.pid}`);
}

const server = await bootstrap({
  async services() {
    if (failToLoad) throw new Error('the database is down');
    say('loaded');
    return [implement(Lab, { ...labHandlers(`${process.pid}`), work })];
  },
  onShutdown: () => (failToShutDown ? Promise.reject(new Error('unsaved')) : say('shut down')),
  ...options,
});
process.on('message', (message) => {
  if (message.tls) server.setTls(message.tls).then(() => say('renewed'));
});
say(`serving on ${server.port} in`);
