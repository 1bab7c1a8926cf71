// A Node member of the console's mixed fleet: ADDRESS AUTH ROLE GROUP.
import { getBalancedClient } from 'thriftkeeper/client';
import { connectRegistry } from 'thriftkeeper/registry';
import { implement, startServer } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';

const CURATOR = { kind: 'curator', path: '/services/lab' };

const [address, auth, role, group] = process.argv.slice(2);
const options = { registry: await connectRegistry(address, { auth }), group };
if (role === 'server') {
  const handlers = Object.fromEntries(Lab.schema.methods.map(({ name }) => [name, () => 'node']));
  const services = [implement(Lab, handlers, { announce: [CURATOR] })];
  await startServer({ ...options, host: '127.0.0.1', services });
} else {
  // A stranded client asks for a version that nobody runs.
  const where = role === 'stranded' ? { version: '^9.0.0' } : { layout: CURATOR };
  const client = await getBalancedClient(Lab, { ...options, ...where });
  setInterval(() => client.whoami().catch(() => {}), 100);
}
console.log('ready');
