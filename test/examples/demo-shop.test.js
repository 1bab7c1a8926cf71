import assert from 'node:assert/strict';
import { openShop } from '../../examples/demo/shop.js';
import { openConsole } from '../console/fixture.js';
import { defer, until } from '../kit/index.js';

describe("the demo's shop", () => {
  it('shows in the console with one faulty instance, an election and a job', async () => {
    const site = await openConsole();
    const admin = await site.logIn('admin');
    const closers = [];
    defer(async () => {
      for (const close of closers.reverse()) await close();
    });
    await openShop(
      { registry: site.registry, logger: site.logger, group: 'default', isOwn: true },
      closers,
    );

    await until(async () => {
      const rows = await admin.get('api/instances?service=PaymentService');
      return rows.find(({ version }) => version === '3.3.0').figures.errors.DEADLINE_EXCEEDED;
    });
    await until(async () => {
      const { services } = await admin.get('api/overview');
      return (
        services.filter(({ instances, figures }) => instances > 1 && figures.calls > 0).length === 4
      );
    });
    const { elections, jobs } = await admin.get('api/elections');
    assert.deepEqual(
      [...elections, ...jobs].map(({ name, candidates }) => [name, candidates.length]),
      [
        ['order-sweeper', 2],
        ['restock', 2],
      ],
    );
  });
});
