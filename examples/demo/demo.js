// `npm start`: a short tour. With `-- --console`, it then keeps running under the web console.
import { parseArgs } from 'node:util';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { connectRegistry } from 'thriftkeeper/registry';
import { UserService } from 'user-service-interface';
import { chooseRegistry } from './choose-registry.js';
import { Fleet } from './fleet.js';
import { tour } from './tour.js';
import { sendTraffic } from './traffic.js';

function readFlags() {
  try {
    return parseArgs({ options: { console: { type: 'boolean' } } }).values;
  } catch (error) {
    console.error(`error: ${error.message}\nUsage: npm start [-- --console]`);
    process.exit(2);
  }
}

const flags = readFlags();

// The demo tells its own story, and some of its calls fail on purpose.
process.env.THRIFTKEEPER_LOG_LEVEL ||= 'silent';

const interruption = new AbortController();
const { signal } = interruption;
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interruption.abort());

const closers = [];
try {
  const chosen = await chooseRegistry();
  closers.push(() => chosen.stop());
  const registry = await connectRegistry(chosen.address);
  closers.push(() => registry.close());

  // Real clients of a shared registry must not find the demo's servers.
  const group = chosen.isOwn ? 'default' : 'demo';
  if (!chosen.isOwn) console.log(`The demo keeps to the group "${group}".`);

  const fleet = new Fleet({ registry, group });
  closers.push(() => fleet.close());
  const users = await getBalancedClient(UserService, {
    registry,
    group,
    app: 'demo-consumer',
    waitForInstances: true,
  });
  closers.push(() => closeClient(users));

  await tour(fleet, users, signal);

  if (flags.console) {
    const { openConsole } = await import('./open-console.js');
    const { openShop } = await import('./shop.js');
    await openShop({ registry, group, isOwn: chosen.isOwn }, closers);
    const webConsole = await openConsole(registry, chosen);
    closers.push(() => webConsole.close());
    console.log(
      'A shop runs too. One instance of its PaymentService is faulty on purpose. Stop with Ctrl-C.',
    );
    await sendTraffic(users, signal);
  } else {
    console.log('To watch it in the web console: npm start -- --console');
    console.log('To start a project of your own: npx thriftkeeper init ../my-service');
  }
} catch (error) {
  if (!signal.aborted) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
} finally {
  for (const close of closers.reverse()) await close();
}
