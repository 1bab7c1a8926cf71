// Two HTTP services that find each other by name: node examples/address-book/demo.js
import { startHttpService } from './http-service.js';

const registry = process.env.THRIFTKEEPER_REGISTRY || 'memory:demo';
console.log(`Registry: ${registry}`);

const user = await startHttpService(registry, 'user', {
  '/name': () => 'user-7',
  '/profile': async (ask) => ({ name: 'user-7', orders: await ask('order', '/items') }),
});
const order = await startHttpService(registry, 'order', {
  '/items': () => ['teapot'],
  '/receipt': async (ask) => ({ item: 'teapot', buyer: await ask('user', '/name') }),
});

for (const url of [`http://${user.address}/profile`, `http://${order.address}/receipt`]) {
  console.log(`GET ${url} -> ${await (await fetch(url)).text()}`);
}
await Promise.all([user.close(), order.close()]);
