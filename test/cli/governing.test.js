import assert from 'node:assert/strict';
import { join } from 'node:path';
import { governed, settlesOn } from '../governance/fixtures.js';
import { tempDir } from '../kit/index.js';
import { labClient, serveLab } from '../kit/lab.js';
import { commandLine } from './command-line.js';

async function shell() {
  const world = await governed();
  return { ...world, cli: commandLine(world.registry) };
}

describe('policy', () => {
  it('sets rules that then bind, prints no key, and resets', async () => {
    const { cli, registry } = await shell();
    await serveLab({ registry });
    const client = await labClient({ registry });
    const shown = await cli.text(
      'policy set Lab --quota 100/1s --secret-key s3cret --split 1.x=90,>=2=10',
    );
    assert.equal(
      shown.replace(/ +/g, ' '),
      'RULE VALUE\nquota 100/1000ms\nsecret-key 1 valid\nkey-mode enforce\nsplit 1.x=90,>=2=10\n',
    );
    await cli.text('policy set Lab --unset split quota');
    await settlesOn(client, 'UNAUTHENTICATED');
    assert.equal(await cli.text('policy reset Lab'), 'No rule is set.\n');
    await settlesOn(client, 'lab');
  });

  it("sets a reference's and an application's policy, and watches one", async () => {
    const { cli, reference, governance } = await shell();
    const watch = cli.start('policy watch Lab --app shop --json');
    await cli.text('policy set Lab --app shop --version ^2.0.0 --timeout 2s --secret-key -', {
      input: 'key',
    });
    await cli.text('policy set --app shop --quota-window 1m --group other');
    await watch.waitForLine('"timeoutMs":2000');
    assert.deepEqual((await reference.read()).value, {
      version: '^2.0.0',
      timeoutMs: 2000,
      hasSecretKey: true,
    });
    const { value } = await governance.appPolicy({ group: 'other', app: 'shop' }).read();
    assert.deepEqual(value, { quotaWindowMs: 60_000 });
  });

  it('refuses mistakes and stale revisions, and writes nothing', async () => {
    const { cli, policy } = await shell();
    await Promise.all([
      cli.fails('policy set Lab --quota 100/30', 2, /--quota: a bare 30 is ambiguous/),
      cli.fails('policy set Lab --timeout 1s', 2, /Give a service and --app/),
      cli.fails('policy set Lab --split 1.x=50', 1, /add up to 50/),
      cli.fails('policy set Lab --quota 1 --revision 1.0', 1, /Someone else changed/),
    ]);
    assert.equal((await policy.read()).revision, 'none');
  });
});

describe('instance', () => {
  it('takes one out of rotation, weighs it, and warns of an unknown one', async () => {
    const { cli, registry, policy } = await shell();
    const { address } = await serveLab({ registry });
    const client = await labClient({ registry });
    await cli.text(`instance disable Lab ${address}`);
    await settlesOn(client, 'NO_INSTANCES');
    const { weight, enabled } = await cli.json(`instance weight Lab ${address} 5`);
    assert.deepEqual([weight, enabled], [5, false]);
    await cli.text(`instance reset Lab ${address}`);
    await cli.fails('instance enable Lab 127.0.0.1:1', 0, /is not registered as Lab now/);
    assert.deepEqual((await policy.read()).value.instances, {});
  });
});

describe('config', () => {
  it('stores a file, and changes single keys without touching the rest', async () => {
    const { cli } = await shell();
    const file = join(
      tempDir({ 'a.properties': '\uFEFF# 说明\r\na = 1\r\nb=2\r\nc=3' }),
      'a.properties',
    );
    await cli.text('config set --app shop --file', { args: [file] });
    await Promise.all([
      cli.text('config set --app shop a=一 d=x=y'),
      cli.text('config unset --app shop b'),
    ]);
    const { text, values } = await cli.json('config get --app shop');
    assert.deepEqual(values, { a: '一', c: '3', d: 'x=y' });
    assert.match(text, /^# 说明\r\na=一\nc=3\nd=/);
  });
});

describe('user', () => {
  it('adds, changes and removes one', async () => {
    const { cli, governance } = await shell();
    await cli.text('user add root --role admin', { input: 'first password\r\n' });
    assert.equal((await governance.users.verify('root', 'first password')).role, 'admin');
    assert.match(await cli.text('user set root --role viewer'), /^root +viewer /m);
    assert.deepEqual(await cli.json('user remove root'), []);
  });
});
