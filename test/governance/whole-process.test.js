import assert from 'node:assert/strict';
import { join } from 'node:path';
import { joinElection, listElections, listJobs, scheduleJob } from 'thriftkeeper/election';
import { openCatalogue, openGovernance } from 'thriftkeeper/registry';
import { defer, recordingLogger, startNode, tempDir, until } from '../kit/index.js';
import { failureOf, labClient, memoryRegistry, serveLab } from '../kit/lab.js';
import { opened, outcome } from './fixtures.js';

function setEnv(variables) {
  Object.assign(process.env, variables);
  defer(() => Object.keys(variables).forEach((name) => delete process.env[name]));
}

const useFile = (name, content) =>
  setEnv({ THRIFTKEEPER_SETTINGS_FILE: join(tempDir({ [name]: content }), name) });

describe('settings: true', () => {
  it('gives servers, clients, elections and jobs the environment, the registry and the file', async () => {
    const [registry, logger] = [memoryRegistry(), recordingLogger()];
    useFile('a.yml', `thriftkeeper: { registry: "${registry}", app: shop, zone: a, timeout: 9s }`);
    setEnv({ THRIFTKEEPER_GROUP: 'staging' });
    const governance = await opened(openGovernance({ registry }));
    await governance
      .configuration({ group: 'staging', app: 'shop' })
      .update('thriftkeeper.timeout=200ms\nthriftkeeper.zone=b\nzookeeper.nodes.path=/masters');

    await serveLab({ settings: true, registry: undefined });
    const catalogue = await opened(openCatalogue({ registry }));
    const [{ app, zone }] = await until(() => catalogue.service('Lab', 'staging').providers);
    assert.deepEqual([app, zone], ['shop', 'b']);
    const client = await labClient({ settings: true });
    assert.equal((await failureOf(client.work(1, 600))).code, 'DEADLINE_EXCEEDED');
    assert.equal(await (await labClient({ settings: true, timeoutMs: 9000 })).work(2, 300), 'lab');
    assert.equal(
      await outcome(await labClient({ settings: true, group: 'default' })),
      'NO_INSTANCES',
    );

    await opened(joinElection('e', { settings: true, logger }));
    assert.equal((await listElections({ registry, root: '/masters' }))[0].name, 'e');
    await opened(scheduleJob({ settings: true, logger, name: 'j', cron: '@yearly', run() {} }));
    assert.equal((await listJobs({ registry }))[0].name, 'j');
  });

  it("asks no registry where none is used, and reads no server's setting for a client", async () => {
    const { address } = await serveLab({ settings: true });
    useFile('a.properties', 'server.port=${NO_SUCH_PORT}\nthriftkeeper.secret-key=for-our-servers');
    assert.equal(await outcome(await labClient({ settings: true, addresses: [address] })), 'lab');
    await assert.rejects(serveLab({ settings: true }), /server.port/);
    await assert.rejects(labClient({ settings: 'yes' }), /option "settings"/);
  });

  it("follows bootstrap's file, also application.yml, in its workers too", async () => {
    const cwd = tempDir({ 'application.yml': 'thriftkeeper:\n  group: staging\n  workers: 2' });
    const env = { THRIFTKEEPER_REGISTRY: 'memory:own' };
    const child = startNode('test/governance/whole-process.js', [], { cwd, env });
    for (let count = 0; count < 3; count++) {
      await child.waitForLine(/client of Lab uses the group "default".*configured for "staging"/);
    }
  }).timeout(60_000);
});

describe('a client without settings', () => {
  async function warnings(options) {
    const logger = recordingLogger();
    for (let i = 0; i < 2; i++) await labClient({ registry: memoryRegistry(), logger, ...options });
    return logger.messages('warn');
  }

  it('is warned once when the process has another group or application', async () => {
    assert.deepEqual(await warnings(), []);
    setEnv({ THRIFTKEEPER_GROUP: 'staging' });
    useFile('a.properties', 'zookeeper.appname=shop');
    const [warning, ...more] = await warnings();
    assert.match(warning, /group "default".*"staging", and the app .*"shop"\. Pass settings: true/);
    assert.deepEqual(more, []);
    assert.deepEqual(await warnings({ group: 'default', app: 'other' }), []);
  });

  it("is warned of the group in an application.yml that the process's server follows", async () => {
    const before = process.cwd();
    process.chdir(tempDir({ 'application.yml': 'thriftkeeper.group: staging' }));
    defer(() => process.chdir(before));
    await serveLab({ settings: true });
    assert.match((await warnings())[0], /group "default".*"staging"/);
  });

  it('is not stopped by a broken file', async () => {
    useFile('a.json', '{');
    assert.deepEqual(await warnings(), []);
  });
});
