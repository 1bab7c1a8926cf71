// A small shop for the console to show: four services, of which one fails, an election and a job.
import { randomInt } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { closeClient, getBalancedClient, withOptions } from 'thriftkeeper/client';
import { loadIdl } from 'thriftkeeper/codegen';
import { joinElection, scheduleJob } from 'thriftkeeper/election';
import { implement, startServer } from 'thriftkeeper/server';

const { OrderService, OutOfStock, PaymentService, SearchService, StockService } = loadIdl(
  new URL('shop.thrift', import.meta.url),
);

const ITEMS = ['teapot', 'teacup', 'kettle', 'saucer'];
const VISIT_EVERY_MS = 50;
const PAYMENT_TIMEOUT_MS = 300;

const someItem = () => ITEMS[randomInt(ITEMS.length)];
const work = (mostMs) => delay(randomInt(1, mostMs));

/**
 * Opens the shop, and adds to `closers` what ends each part, in the order of their start.
 * Elections and jobs belong to no group, so they run only in a registry of the demo's own.
 */
export async function openShop({ registry, group, isOwn, logger }, closers) {
  const keep = (part) => (closers.push(() => part.close()), part);
  async function serve(app, service, version, handlers) {
    const services = [implement(service, handlers, { version })];
    keep(
      await startServer({
        registry,
        group,
        logger,
        app,
        host: '127.0.0.1',
        drainGraceMs: 0,
        services,
      }),
    );
  }
  async function connect(app, service, options) {
    const client = await getBalancedClient(service, {
      registry,
      logger,
      group,
      app,
      waitForInstances: true,
      ...options,
    });
    closers.push(() => closeClient(client));
    return client;
  }

  const available = (item) => work(6).then(() => (item === 'saucer' ? 0 : 12));
  for (let i = 0; i < 3; i++) await serve('warehouse', StockService, '1.0.4', { available });

  await serve('payments', PaymentService, '3.2.1', { charge: () => work(40) });
  await serve('payments', PaymentService, '3.3.0', {
    // The bad release: one call in four outlasts its caller.
    charge: () => (randomInt(4) === 0 ? delay(2 * PAYMENT_TIMEOUT_MS) : work(40)),
  });

  const shelves = await connect('search', StockService);
  async function search(text, parent) {
    const found = ITEMS.filter((item) => item.includes(text));
    const stock = withOptions(shelves, { parent });
    const counts = await Promise.all(found.map((item) => stock.available(item)));
    return found.filter((_, index) => counts[index] > 0);
  }
  for (let i = 0; i < 2; i++) await serve('search', SearchService, '0.9.0', { search });

  const stock = await connect('orders', StockService);
  const payments = await connect('orders', PaymentService, { timeoutMs: PAYMENT_TIMEOUT_MS });
  let orders = 0;
  async function placeOrder(item, count, parent) {
    if ((await withOptions(stock, { parent }).available(item)) < count)
      throw new OutOfStock({ item });
    return withOptions(payments, { parent })
      .charge(499 * count)
      .then(
        () => ++orders,
        () => 0,
      );
  }
  for (const version of ['2.0.3', '2.1.0'])
    await serve('orders', OrderService, version, { placeOrder });

  if (isOwn) {
    for (const id of ['orders-1', 'orders-2']) {
      keep(await joinElection('order-sweeper', { registry, logger, id }));
      keep(
        await scheduleJob({
          registry,
          logger,
          id,
          name: 'restock',
          cron: '*/10 * * * * *',
          run: () => work(200),
        }),
      );
    }
  }

  const [searching, ordering, mobile] = await Promise.all([
    connect('storefront', SearchService),
    connect('storefront', OrderService),
    connect('mobile-api', OrderService),
  ]);
  // The console shows the outcomes.
  const visit = () =>
    Promise.allSettled([
      searching.search('tea'),
      (randomInt(3) ? ordering : mobile).placeOrder(someItem(), 1),
    ]);
  const visits = setInterval(visit, VISIT_EVERY_MS);
  closers.push(() => clearInterval(visits));
}
