// Makes one large call, and keeps reporting the bytes of the buffers that are still held. The
// argument is the client's transport. It needs --expose-gc.
import { labClient, serveLab } from '../kit/lab.js';

const transport = process.argv[2];
const handlers = { echo: (text) => text };
const { address } = await serveLab({ handlers, http: true });
const client = await labClient({ addresses: [address], transport });
await client.echo('x'.repeat(30_000_000));

setInterval(() => {
  globalThis.gc();
  process.send(process.memoryUsage().arrayBuffers);
}, 50);
