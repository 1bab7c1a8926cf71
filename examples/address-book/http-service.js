import { once } from 'node:events';
import { createServer } from 'node:http';
import { openAddressBook } from 'thriftkeeper/registry';

/** Serves JSON under `name`. Each route gets `ask(service, path)`, which calls another service. */
export async function startHttpService(registry, name, routes) {
  const book = await openAddressBook({ registry, path: '/server' });

  async function ask(service, path) {
    const address = await book.getServiceAddress(service);
    if (address === null) throw new Error(`No instance of ${service} is running.`);
    const response = await fetch(`http://${address}${path}`);
    if (!response.ok) throw new Error(`${service} answered ${response.status}.`);
    return response.json();
  }

  const server = createServer(async (request, response) => {
    if (!Object.hasOwn(routes, request.url)) return void response.writeHead(404).end();
    try {
      const body = JSON.stringify(await routes[request.url](ask));
      response.writeHead(200, { 'content-type': 'application/json' }).end(body);
    } catch (error) {
      response.writeHead(502).end(error.message);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  await book.register(name, address);

  return {
    address,
    async close() {
      await book.close(); // Leave the list first, so that no new request is sent here.
      await once(server.close(), 'close');
    },
  };
}
