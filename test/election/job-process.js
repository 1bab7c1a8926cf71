// A server with a job whose run needs some time to wind down after its signal.
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { scheduleJob } from 'thriftkeeper/election';
import { bootstrap, implement } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { labHandlers } from '../kit/lab.js';

const { windDownMs, ...options } = JSON.parse(process.argv[2]);

async function services() {
  await scheduleJob({
    name: 'j',
    cron: '* * * * * *',
    async run({ signal }) {
      console.log('run began');
      await once(signal, 'abort');
      await delay(windDownMs);
      console.log('run ended');
    },
  });
  return [implement(Lab, labHandlers('lab'))];
}

const onShutdown = () => console.log(`onShutdown ${process.pid}`);
await bootstrap({ services, onShutdown, drainTimeoutMs: 200, drainGraceMs: 0, ...options });
console.log(`serving in ${process.pid}`);
