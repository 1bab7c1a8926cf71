import assert from 'node:assert/strict';
import { joinElection } from 'thriftkeeper/election';
import { commandLine } from '../cli/command-line.js';
import { defer, sharedZooKeeper, until } from '../kit/index.js';
import { labClient, serveLab } from '../kit/lab.js';
import { openConsole } from './fixture.js';

describe('the command line beside a console', function () {
  this.timeout(60_000);
  let site, admin, cli;
  before(async () => {
    const { address: registry } = await sharedZooKeeper();
    site = await openConsole({ registry });
    admin = await site.logIn('admin');
    cli = commandLine(registry);
  });

  it('puts its changes in the audit log, without their secrets', async () => {
    await cli.text('config set --app shop db.password=s3cret');
    await cli.text('user add guest --password s3cret-too');
    const entries = await until(async () => {
      const all = await admin.get('api/audit');
      return all.length === 2 && all;
    });
    assert.deepEqual(
      entries.map(({ via, action, target }) => `${via}: ${action} ${target}`),
      [
        'command line: added the user "guest"',
        'command line: changed the configuration of application "shop"',
      ],
    );
    assert.doesNotMatch(JSON.stringify(entries), /s3cret/);
  });

  it("lists another stack's instances, and an election that was joined by its path", async () => {
    const { registry, logger } = site;
    await site.store.create('/java/users/node-1', Buffer.from('127.0.0.1:9'));
    await labClient({ registry, name: 'Users', layout: { kind: 'address', path: '/java/users' } });
    const election = await joinElection('sweeper', {
      registry,
      logger,
      id: 'me',
      path: '/java/leader',
    });
    defer(() => election.close());
    await until(async () => (await admin.get('api/instances?service=Users')).length);
    const text = await cli.text('ls');
    assert.match(text, /^Users +default +1 +127\.0\.0\.1:9 /m);
    assert.match(text, /^sweeper +me +1$/m);
  });

  it('warns of a call without an argument that is not optional', async () => {
    await serveLab({ registry: site.registry });
    const { code, stderr } = await cli('call Lab.work {"callId":1}');
    assert.match(stderr, /^warning: work is called without ms, /);
    assert.equal(code, 0);
  });
});
