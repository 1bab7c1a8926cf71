import assert from 'node:assert/strict';
import { startNode } from '../kit/index.js';

// With this much room no full collection runs, which would hide what was promoted.
const execArgv = ['--expose-gc', '--initial-old-space-size=512', '--min-semi-space-size=16'];

describe('finished calls of 2 KB die young', () => {
  for (const [setUp, where] of Object.entries({
    shared: 'on a shared connection',
    pooled: 'after waiting for a pooled connection',
    queued: "after waiting in a server's queue",
    cancellable: 'under one long-lived signal',
  })) {
    it(where, async () => {
      const child = startNode('test/rpc/promoted-bytes.js', [setUp], { execArgv });
      const bytes = await child.waitForMessage(undefined, { timeoutMs: 25_000 });
      assert.ok(bytes < 500, `${bytes} bytes of each call were promoted`);
    });
  }
});

describe('a call of 30 MB leaves no buffer behind at either end', () => {
  for (const transport of ['header', 'http']) {
    it(`with the transport ${transport}`, async () => {
      const child = startNode('test/rpc/kept-bytes.js', [transport], { execArgv: ['--expose-gc'] });
      assert.ok(await child.waitForMessage((bytes) => bytes < 25_000_000));
    });
  }
});
