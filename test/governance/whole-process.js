// A server that takes its settings from the working folder, and a client of its own that does not.
import { getBalancedClient } from 'thriftkeeper/client';
import { bootstrap, implement } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { labHandlers } from '../kit/lab.js';

await bootstrap({ settings: true, services: [implement(Lab, labHandlers('lab'))] });
await getBalancedClient(Lab);
