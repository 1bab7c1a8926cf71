import { join } from 'node:path';
import { freePort, fromRoot, sharedZooKeeper, tempDir, until } from '../../kit/index.js';
import { assertSpreadAndLossless } from '../../operating/reload.js';
import { projectWithTools } from './installed.js';

const SERVER = `
const { setTimeout: delay } = require('node:timers/promises');
const { bootstrap, implement } = require('thriftkeeper/server');
const { Lab } = require('./lab/lab.js');

const handlers = Object.fromEntries(Lab.schema.methods.map(({ name }) => [name, () => {}]));
handlers.work = (callId, ms) => delay(ms, String(process.pid));
bootstrap({ services: [implement(Lab, handlers)] }).then(() => process.send('ready'));
`;

describe('pm2 -i 3', function () {
  this.timeout(300_000);

  it('spreads calls and loses none in a reload, with its defaults and with a fixed port', async () => {
    const project = await projectWithTools('pm2@7');
    const app = await project.folder('app', {}, { 'server.js': SERVER });
    await app.tool('.bin/thriftkeeper', 'gen', fromRoot('idl/lab.thrift'), '--out', 'lab', '--js');
    const registry = (await sharedZooKeeper()).address;
    const program = (name) => join(project.dir, 'node_modules', 'pm2', name);
    const env = {
      PM2_HOME: tempDir(),
      THRIFTKEEPER_REGISTRY: registry,
      // Without these, pm2 asks its makers' servers for the latest version.
      PM2_DISABLE_VERSION_CHECK: 'true',
      PM2_DISCRETE_MODE: 'true',
    };
    const pm2 = (args, more) =>
      app.run(process.execPath, [program('bin/pm2'), ...args], { ...env, ...more });
    // Started here, so that it and its processes are a group that ends with the test.
    const daemon = app.start(process.execPath, [program('lib/Daemon.js')], env);
    await daemon.waitForLine('New PM2 Daemon started');
    const pids = async () => (await pm2(['pid', 'server'])).match(/^[1-9]\d*$/gm) ?? [];

    for (const [flags, more] of [
      [[], {}],
      [['--wait-ready', '--kill-timeout', '12000'], { THRIFTKEEPER_PORT: await freePort() }],
    ]) {
      await pm2(['start', 'server.js', '-i', '3', ...flags], more);
      await until(async () => (await pids()).length === 3);
      await assertSpreadAndLossless(registry, await pids(), () =>
        pm2(['reload', 'server']).then(pids),
      );
      await pm2(['delete', 'server']);
    }
  });
});
