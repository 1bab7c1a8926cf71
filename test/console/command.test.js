import assert from 'node:assert/strict';
import { run, startProgram } from '../kit/index.js';
import { memoryRegistry } from '../kit/lab.js';
import { openConsole, send } from './fixture.js';

const command = (...flags) => [
  process.execPath,
  ['packages/cli/bin/thriftkeeper.js', 'console', '--registry', memoryRegistry(), ...flags],
];

describe('thriftkeeper console', () => {
  it('prints its URL and how to make the first admin, and ends on a signal', async () => {
    const child = startProgram(...command('--port', '0'));
    const [url] = await child.waitForLine(/http:\/\/127\.0\.0\.1:\d+/);
    await child.waitForLine('thriftkeeper user add NAME --role admin');
    assert.equal((await send(url, 'GET', 'api/session')).body.hasUsers, false);
    assert.deepEqual(await child.kill('SIGTERM'), { code: 0, signal: null });
  });

  it('says that its port is taken', async () => {
    const { port } = new URL((await openConsole({ roles: [] })).url);
    const { code, stderr } = await run(...command('--port', port));
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`cannot listen on port ${port} of 127.0.0.1: it is in use`));
  });
});
