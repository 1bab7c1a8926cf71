import { randomBytes } from 'node:crypto';
import { openGovernance } from 'thriftkeeper/registry';
import { startConsole } from '../../packages/console/dist/internal.js';

async function addDemoUser(registry) {
  const password = randomBytes(12).toString('base64url');
  const governance = await openGovernance({ registry });
  try {
    await governance.users.add('demo', { password, role: 'admin' });
  } finally {
    await governance.close();
  }
  return password;
}

/** Starts the web console, and says how to log in. It adds no user to someone else's registry. */
export async function openConsole(registry, { isOwn }) {
  const login = isOwn
    ? `Log in as demo, with the password ${await addDemoUser(registry)}`
    : 'Log in as a user of this registry. To add one, see: npx thriftkeeper user --help';
  const webConsole = await startConsole({ registry, host: '127.0.0.1', port: 0 });
  console.log(`\nConsole: ${webConsole.url}\n${login}`);
  return webConsole;
}
