import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { checkPortIsFree } from '../../packages/cli/dist/local-zookeeper/index.js';
import * as kit from './index.js';
import { connectPlainClient } from './zookeeper-client.js';

const { defer, until } = kit;

describe('the test kit', () => {
  async function echoThroughProxy() {
    const server = createServer((socket) => socket.on('error', () => {}).pipe(socket));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    defer(() => server.close());
    const proxy = await kit.startFaultProxy(server.address().port);
    return { proxy, socket: connect(proxy.port, '127.0.0.1') };
  }

  it('holds bytes on a silent link and delivers them when it is restored', async () => {
    const { proxy, socket } = await echoThroughProxy();
    proxy.silence();
    socket.end('hello');
    await until(() => proxy.bytes.requests === 5);
    assert.equal(proxy.bytes.replies, 0);
    proxy.restore();
    assert.equal(await text(socket), 'hello');
  });

  it('cuts a link after the given number of bytes', async () => {
    const { proxy, socket } = await echoThroughProxy();
    proxy.cutAfter(3);
    socket.write('hello');
    assert.equal(await text(socket), 'hel');
  });

  it('expires a session on the server', async () => {
    const zookeeper = await kit.sharedZooKeeper();
    const link = await zookeeper.link();
    const owner = await connectPlainClient(link.address);
    await owner.create('/mine', '', { ephemeral: true });
    const observer = await zookeeper.client();
    assert.deepEqual(await observer.children('/'), ['mine']);
    await link.expireSession();
    assert.deepEqual(await observer.children('/'), []);
  });

  it('keeps the nodes of a restarted ZooKeeper unless it is wiped', async () => {
    const zookeeper = await kit.startZooKeeper();
    const once = async (use) => {
      const client = await zookeeper.client();
      return use(client).finally(client.close);
    };
    await once((client) => client.create('/kept', 'yes'));
    await zookeeper.restart();
    assert.equal(await once((client) => client.get('/kept')), 'yes');
    await zookeeper.restart({ wipe: true });
    assert.equal(await once((client) => client.get('/kept')), undefined);
  });

  it('leaves no child behind when the run is killed', async () => {
    const port = await kit.freePort();
    const listen = `net.createServer().listen(${port}, '127.0.0.1', () => console.log('up'))`;
    const folder = kit.tempDir({
      'run.mjs': `
        import { startProgram } from ${JSON.stringify(new URL('child.js', import.meta.url))};
        await startProgram(process.execPath, ['-e', ${JSON.stringify(listen)}]).waitForLine('up');
        process.send('up');`,
    });
    const testRun = kit.startNode(join(folder, 'run.mjs'));
    await testRun.waitForMessage();
    await assert.rejects(checkPortIsFree(port), { code: 'EADDRINUSE' });
    await testRun.kill();
    await until(() => checkPortIsFree(port));
  });
});
