import assert from 'node:assert/strict';
import { join } from 'node:path';
import pino from 'pino';
import { loadSettings } from 'thriftkeeper/client';
import { defer, recordingLogger, tempDir } from '../kit/index.js';

function load(name, content, code) {
  const logger = recordingLogger();
  const settingsFile = join(tempDir({ [name]: content }), name);
  const settings = loadSettings({ settingsFile, logger, ...code });
  loadSettings({ settingsFile, logger, ...code });
  return { ...settings, warnings: logger.messages('warn').join('\n') };
}

const yaml = (content, code) => load('application.yml', content, code);

describe('application.yml', () => {
  it('is read as Spring teams write it, and keeps every character of a value', () => {
    const lines = [
      '\uFEFF# 配置',
      'common: &common { zone: "a#1" }',
      'server:',
      '  port: ${NO_SUCH_PORT:9090}  # HTTP',
      'zookeeper:',
      '  registry.address: [zk2:2181, zk1]',
      '  monitor-server:',
      '    - order',
      '    - test',
      'thriftkeeper:',
      '  <<: *common',
      '  group: no',
      '  app: 007',
      "  secret-key: 'a #b'",
      '  session-timeout: 30s',
      '  timeout:',
      'version: 1.10',
      '---',
      'thriftkeeper.group: staging',
      '---',
    ];
    const { registry, port, watch, zone, group, app, client, sessionTimeoutMs, values, warnings } =
      yaml(lines.join('\r\n'));
    assert.deepEqual(
      [registry.address, port, watch, zone, group, app, client.secretKey, sessionTimeoutMs],
      ['zk1:2181,zk2:2181', 9090, ['order', 'test'], 'a#1', 'staging', '007', 'a #b', 30_000],
    );
    assert.deepEqual([values.version, client.timeoutMs, warnings], ['1.10', undefined, '']);
    assert.deepEqual(yaml('# nothing yet\n').values, {});
  });

  it("applies no profile's document, and refuses a setting in one", () => {
    const profile = '---\nspring.config.activate.on-profile: prod\n';
    assert.deepEqual(yaml(`a: 1\n${profile}a: 2\nb: 3`).values, { a: '1' });
    assert.throws(
      () => yaml(`${profile}server.port: 1`),
      /server.port: it is set under a Spring profile/,
    );
  });

  it('is refused with the cause, and with none of its text', () => {
    const levels = Array.from({ length: 40 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`);
    for (const [content, cause] of [
      ['a: 1\npassword: hunter2\n\tb: 2', /application.yml: it is not YAML: .* at line 3/],
      ['password: hunter2\npassword: x', /duplicated.* at line 2/],
      ['server.port=1', /expected lines of "key: value"/],
      ['zookeeper:\n  address:hunter2:2181', /zookeeper: write "address: " with a colon and/],
      ['server:\n  port:\u00a09090', /server: write "port: "/],
      ['server:\n  port=9090', /server: write "port: "/],
      ['thriftkeeper:\n  grop: x', /Did you mean "thriftkeeper.group"/],
      [['k0: &k0 [x]', ...levels].join('\n'), /more than 16 MiB/],
      ['a: &a { b: *a }', /more than 16 MiB|alias/],
    ]) {
      assert.throws(
        () => yaml(content),
        (error) => cause.test(error.message) && !error.message.includes('hunter2'),
      );
    }
  });

  it('is found only with settings: true, and after the files that were always found', () => {
    const before = process.cwd();
    defer(() => process.chdir(before));
    const files = { 'application.yaml': 'thriftkeeper.group: yaml' };
    process.chdir(tempDir(files));
    assert.deepEqual(
      [loadSettings().group, loadSettings({ settings: true }).group],
      ['default', 'yaml'],
    );
    process.chdir(tempDir({ ...files, 'application.properties': 'thriftkeeper.group=old' }));
    assert.equal(loadSettings({ settings: true }).group, 'old');
    process.chdir(before);
  });
});

describe('what a settings file loses', () => {
  it('is named once for an object in place of a value', () => {
    const content = '{"registry": {"address": "zk1:2181"}, "db": {"port": 1}}';
    assert.match(
      load('s.json', content).warnings,
      /^\S+s.json: registry.address is ignored: "registry" takes one value.*$/,
    );
    assert.equal(load('s.json', content, { registry: 'zk2' }).warnings, '');
    assert.equal(load('s.json', '{"session": {"timeout": "5s"}}').warnings, '');
    assert.match(yaml('registry:\n  address: zk1').warnings, /our key is thriftkeeper.registry/);
  });

  it("is named for what other programs call the registry's address", () => {
    for (const key of ['zookeeper', 'registryAddress', 'zk.hosts']) {
      assert.match(load('s.json', `{"${key}": "zk1"}`).warnings, /ignored: our key is "registry"/);
    }
    const spring = 'spring.cloud.zookeeper.connect-string: zk1\n';
    assert.match(yaml(spring).warnings, /connect-string is ignored: our key is thriftkeeper.reg/);
    assert.equal(yaml(`${spring}zookeeper.address: zk1`).warnings, '');
    assert.equal(yaml('kafka.zookeeper.connect: zk1').warnings, '');
  });

  it('is named once by pino too', () => {
    const lines = [];
    const logger = pino({}, { write: (line) => lines.push(JSON.parse(line).msg) });
    load('s.json', '{"registry": {"address": "zk1"}}', { logger });
    assert.match(lines.join('\n'), /^.*registry.address is ignored.*$/);
  });

  it('is named once for a value that is not UTF-8', () => {
    const content = Buffer.from('# caf\xe9\ngreeting=caf\xe9\nplain=caf\\u00e9\n', 'latin1');
    assert.match(
      load('a.properties', content).warnings,
      /^\S+: greeting: the value is not UTF-8.*$/,
    );
  });
});
