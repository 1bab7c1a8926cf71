// Two workers that demand SASL. The settings give the path, so no registry is needed.
import { bootstrap, implement } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { labHandlers } from '../kit/lab.js';

const whoami = ({ peer }) => `${peer.user} ${process.pid}`;

await bootstrap({
  services: [implement(Lab, { ...labHandlers('lab'), whoami })],
  workers: 2,
  sasl: { verify: (username) => username === 'ann' },
});
console.log('ready');
