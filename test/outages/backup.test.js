import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { connectRegistry } from 'thriftkeeper/registry';
import { parseBackup } from '../../packages/governance/dist/internal.js';
import { commandLine } from '../cli/command-line.js';
import { governed, opened, outcome } from '../governance/fixtures.js';
import { sharedZooKeeper, tempDir } from '../kit/index.js';
import { labClient, serveLab } from '../kit/lab.js';

const outcomes = (results) => results.map((result) => result.outcome);

describe('thriftkeeper export and import', function () {
  this.timeout(60_000);

  it('carry all that operators store to an empty ZooKeeper, and keep its secrets secret', async () => {
    const { registry, governance, policy, reference } = await governed();
    await policy.update({ secretKey: 'key', instances: { 'h:1': { enabled: false } } });
    await reference.update({ secretKey: 'key' });
    await governance.appPolicy({ group: '测试/a', app: 'x y' }).update({ quotaWindowMs: 5 });
    await governance.configuration().update('# 注释\na=1');
    await governance.configuration({ app: 'shop' }).update('a=2');
    await governance.users.add('root', { role: 'admin', password: 'long enough' });
    const file = join(tempDir({ 'backup.json': 'old' }), 'backup.json');
    assert.match(await commandLine(registry).text(`export ${file}`), /Wrote 6 documents/);
    assert.equal(statSync(file).mode & 0o777, 0o600);

    await commandLine(registry).fails(`export ${tempDir()}`, 1, /is not a file/);

    const empty = await sharedZooKeeper();
    const cli = commandLine(empty.address);
    const env = { THRIFTKEEPER_REGISTRY: empty.address, THRIFTKEEPER_AUTH: 'ops:secret' };
    await cli.fails(`export ${file}`, 1, /stores nothing, so .* was left as it is/);
    assert.deepEqual(outcomes(await cli.json(`import ${file}`, { env })), Array(6).fill('created'));
    assert.deepEqual(
      JSON.parse(await cli.text('export', { env })).documents,
      JSON.parse(readFileSync(file, 'utf8')).documents,
    );
    await cli.fails('export', 1, /THRIFTKEEPER_AUTH/);

    const stranger = await empty.client();
    await assert.rejects(stranger.children('/thriftkeeper/users'), /NO_AUTH/);
    const routing = await stranger.get('/thriftkeeper/groups/default/services/Lab/routing');
    assert.deepEqual(JSON.parse(routing).instances, { 'h:1': { enabled: false } });
    const trusted = await opened(connectRegistry(empty.address, { auth: 'ops:secret' }));
    await serveLab({ registry: trusted });
    assert.equal(await outcome(await labClient({ registry: trusted, app: 'shop' })), 'lab');
    assert.equal(await outcome(await labClient({ registry: trusted })), 'UNAUTHENTICATED');
  });

  it('replace what is stored only with --overwrite', async () => {
    const { registry, policy, reference } = await governed();
    const cli = commandLine(registry);
    await policy.update({ quota: { calls: 1 } });
    await reference.update({ timeoutMs: 5 });
    const input = `\uFEFF${await cli.text('export')}`;
    await policy.update({ quota: { calls: 2 } });
    const calls = async () => (await policy.read()).value.quota.calls;

    const { stdout, stderr } = await cli('import', { input });
    assert.match(stdout, /kept +the policy of service "Lab".*\nunchanged/);
    assert.match(stderr, /add --overwrite/);
    const tried = await cli.json('import --overwrite --dry-run', { input });
    assert.deepEqual([outcomes(tried), await calls()], [['replaced', 'unchanged'], 2]);
    await cli.text('import --overwrite', { input });
    assert.equal(await calls(), 1);
  });

  it('refuse a file with any bad part, before the first write', () => {
    const good = { kind: 'app-policy', group: 'g', app: 'a', fields: {} };
    const text = (value) => ({ kind: 'configuration', group: 'g', fields: { text: value } });
    const withEntry = (entry) => JSON.stringify({ format: 1, documents: [good, entry] });
    for (const [content, cause] of [
      ['', /it is empty/],
      [Buffer.from(withEntry(text('a=caf\xe9')), 'latin1'), /not UTF-8/],
      ['{"format": 1, "docu', /not JSON/],
      ['{"format": 2, "documents": []}', /newer release/],
      [withEntry(good), /application "a" in group "g" twice/],
      [withEntry({ kind: 'node', path: '/x' }), /documents\[1\]\.kind/],
      [withEntry({ ...good, app: 'b', fields: { quotaWindowMs: 'x' } }), /"b".*quotaWindowMs/],
      [withEntry({ ...good, app: 'b', fields: { format: 2 } }), /newer release/],
      [withEntry(text('server.port=x')), /server.port: "x" is not a whole number/],
      [withEntry(text('#'.repeat(600_000))), /the limit is/],
    ]) {
      assert.throws(() => parseBackup(Buffer.from(content), 'f'), cause);
    }
  });
});
