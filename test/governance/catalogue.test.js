import assert from 'node:assert/strict';
import { closeClient } from 'thriftkeeper/client';
import { connectRegistry, openCatalogue } from 'thriftkeeper/registry';
import { recordingLogger, sharedZooKeeper, until } from '../kit/index.js';
import { labClient, serveLab } from '../kit/lab.js';
import { governed, opened, outcome } from './fixtures.js';

describe('the catalogue', () => {
  it('lists groups, applications, services, methods, providers and consumers', async () => {
    const { registry, governance } = await governed();
    const service = { version: '1.2.0', metadata: { rack: '7' } };
    const { address } = await serveLab({ registry, app: 'labs', service });
    await serveLab({ registry, app: 'labs', group: 'stage/2' });
    await governance.configuration({ app: 'idle' }).update('a=b');
    await labClient({ registry, app: 'shop' });
    const catalogue = await opened(openCatalogue({ registry }));

    assert.deepEqual(catalogue.groups(), ['default', 'stage/2']);
    const { online, methods, providers } = catalogue.service('Lab');
    assert.deepEqual(
      [online, methods],
      [true, ['blob', 'climb', 'close', 'echo', 'note', 'whoami', 'work']],
    );
    assert.deepEqual(
      providers.map((it) => [it.address, it.version, it.metadata]),
      [[address, '1.2.0', { rack: '7' }]],
    );
    await until(() => catalogue.service('Lab').consumers[0]?.pid === process.pid);
    assert.deepEqual(catalogue.apps('default'), [
      { group: 'default', name: 'idle', online: false, provides: [], consumes: [] },
      { group: 'default', name: 'labs', online: true, provides: ['Lab'], consumes: [] },
      { group: 'default', name: 'shop', online: true, provides: [], consumes: ['Lab'] },
    ]);
    const one = await opened(openCatalogue({ registry, group: 'stage/2' }));
    assert.deepEqual(
      one.services().map(({ group }) => group),
      ['stage/2'],
    );
  });

  it('keeps groups apart', async () => {
    const { registry, policy } = await governed();
    await policy.update({ secretKey: 'only in default' });
    await serveLab({ registry, group: 'staging' });
    assert.equal(await outcome(await labClient({ registry })), 'NO_INSTANCES');
    assert.equal(await outcome(await labClient({ registry, group: 'staging' })), 'lab');
  });

  it('tells of members that come and go, also while it was cut off', async () => {
    const zooKeeper = await sharedZooKeeper();
    const link = await zooKeeper.link();
    const logger = recordingLogger();
    const registry = await opened(
      connectRegistry(link.address, { sessionTimeoutMs: 1000, logger }),
    );
    const catalogue = await opened(openCatalogue({ registry, logger }));
    const events = [];
    for (const event of ['up', 'down', 'disconnected', 'reconnected']) {
      catalogue.on(event, (member) => events.push(member ? `${event} ${member.role}` : event));
    }
    const server = await serveLab({ registry: zooKeeper.address });
    await until(() => events.includes('up provider'));
    const client = await labClient({ registry: zooKeeper.address });
    await until(() => events.includes('up consumer'));
    await closeClient(client);
    await until(() => events.includes('down consumer'));

    link.silence();
    await until(() => !catalogue.connected);
    await server.close();
    assert.equal(catalogue.service('Lab').online, true);
    link.restore();
    await until(() => events.includes('down provider'));
    assert.deepEqual(events.slice(-3), ['disconnected', 'reconnected', 'down provider']);
    assert.equal(catalogue.service('Lab').online, false);
  });
});
