import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { freePort, run, sharedZooKeeper, startProgram, tempDir } from '../../../test/kit/index.js';
import { connectPlainClient } from '../../../test/kit/zookeeper-client.js';
import { servingMode } from '../dist/local-zookeeper/index.js';

const COMMAND = ['packages/cli/bin/thriftkeeper.js', 'zookeeper'];
const fail = (args, env) => run(process.execPath, [...COMMAND, ...args], { env });

async function start(args, env) {
  const child = startProgram(process.execPath, [...COMMAND, ...args], { env });
  const [, address, port] = await child.waitForLine(/REGISTRY=(127\.0\.0\.1:(\d+))$/);
  return { child, address, port: Number(port) };
}

describe('zookeeper', function () {
  this.timeout(60_000);

  it('serves until Ctrl-C, then exits 0 and leaves nothing behind', async () => {
    const TMPDIR = tempDir();
    const { child, port } = await start(['--port', 0], { TMPDIR });
    assert.equal(await servingMode(port), 'standalone');
    // A terminal signals the whole group, Java included.
    process.kill(-child.pid, 'SIGINT');
    assert.equal((await child.exited).code, 0);
    assert.equal(await servingMode(port), undefined);
    assert.deepEqual([child.stderr, readdirSync(TMPDIR)], ['', []]);
  });

  it('keeps its nodes in --data-dir from one run to the next', async () => {
    const args = ['--port', await freePort(), '--data-dir', `${tempDir()}/é data`];
    const first = await start(args);
    const writer = await connectPlainClient(first.address);
    await writer.create('/kept');
    await writer.close();
    assert.equal((await first.child.kill('SIGTERM')).code, 0);

    const second = await start(args);
    const reader = await connectPlainClient(second.address);
    assert.ok((await reader.children('/')).includes('kept'));
    await reader.close();
    await second.child.kill('SIGTERM');
  });

  it('says that the port is in use', async () => {
    const { port } = await sharedZooKeeper();
    const { code, stderr } = await fail(['--port', port]);
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`^error: Port ${port} is in use.*--port`));
  });

  it('says how to get ZooKeeper when it cannot run one', async () => {
    const env = { PATH: '', JAVA_HOME: undefined, ZOOKEEPER_HOME: undefined };
    const { code, stderr } = await fail(['--port', 0], env);
    assert.equal(code, 1);
    assert.match(stderr, /is not installed.*apt-get install zookeeper/);
  });

  it('exits 2 on a port that is none', async () => {
    const { code, stderr } = await fail(['--port', 65536]);
    assert.equal(code, 2);
    assert.match(stderr, /A port is from 1 to 65535/);
  });
});
