import assert from 'node:assert/strict';
import { closeClient, instancesOf } from 'thriftkeeper/client';
import { freePort, sharedZooKeeper, startNode, until } from '../kit/index.js';
import { labClient, tally } from '../kit/lab.js';
import { assertSpreadAndLossless } from './reload.js';

async function startCluster(options, count = 3) {
  const registry = (await sharedZooKeeper()).address;
  const primary = startNode('test/operating/primary.js', [
    JSON.stringify({ registry, ...options }),
    count,
  ]);
  const replaced = () => primary.waitForMessage(undefined, { timeoutMs: 60_000 });
  const reload = () => (primary.send('reload'), replaced());
  return { registry, primary, pids: await replaced(), reload };
}

describe('under node:cluster', function () {
  this.timeout(120_000);

  it('calls spread, and none is lost on a new client or a reload', async () => {
    const { registry, pids, reload } = await startCluster({});
    await assertSpreadAndLossless(registry, pids, reload);
  });

  it('a fixed port still reaches every process, and each registers one of its own', async () => {
    const port = await freePort();
    const { registry, pids } = await startCluster({ port }, 2);
    async function direct() {
      const client = await labClient({ addresses: [`127.0.0.1:${port}`] });
      return client.whoami().finally(() => closeClient(client));
    }
    assert.deepEqual(new Set([await direct(), await direct()]), new Set(pids));
    const client = await labClient({ registry });
    await until(() => instancesOf(client).length === 2);
    await until(async () => Object.keys(await tally(20, () => client.whoami())).length === 2);
  });

  it('an advertised port is the one address of all, with a warning', async () => {
    const port = await freePort();
    const advertise = `127.0.0.1:${port}`;
    const { registry, primary } = await startCluster({ port, advertise }, 2);
    await primary.waitForLine(/warn .*share the advertised port/);
    const client = await labClient({ registry });
    await until(() => instancesOf(client).length > 0);
    assert.deepEqual(
      instancesOf(client).map(({ address }) => address),
      [advertise],
    );
    for (let i = 0; i < 2; i++) await (await labClient({ registry })).whoami();
  });
});
