import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedBuild, generateInto } from '../kit/build-cache.js';
import { startNode } from '../kit/index.js';
import { alsoMultiplexed, COMMON, dialects, testMatrix, UNIX } from './matrix.js';
import { driving, IDL } from './peers.js';

async function start(keys) {
  const generated = await cachedBuild('node', { files: [IDL], key: 'es6' }, async (folder) => {
    await generateInto(folder, 'js:node,es6', [IDL]);
    writeFileSync(join(folder, 'package.json'), '{ "type": "commonjs" }');
  });
  return driving(startNode('test/interop/node-peer.js', [generated, keys]));
}

function faultsOf({ protocol }) {
  if (protocol === 'json') {
    return {
      read: ['i64Keys', 'protoKey'],
      wrote: ['negativeZero', 'boolKeys', 'structKeys', 'protoKey'],
    };
  }
  const compact = (field) => (protocol === 'compact' ? [field] : []);
  return {
    read: [...compact('bools'), 'i64Keys', ...compact('boolKeys'), 'structKeys', 'protoKey'],
    wrote: ['negativeZero', 'smallPowerOfTwo', 'i64Keys', 'boolKeys', 'structKeys', 'protoKey'],
  };
}

const withLimits = (dialect) => ({
  ...dialect,
  unreadable: dialect.protocol === 'json' ? 'structKeys' : undefined,
  // Its HTTP server runs a oneway call, and sends no response.
  ignoresOneway: dialect.transport === 'http',
});

describe("interop with Apache's Node library", () => {
  testMatrix({
    start,
    both: [
      ...COMMON,
      ...UNIX,
      ...alsoMultiplexed(dialects(['header'], ['binary'])),
      ...dialects(['header'], ['binary'], ['tls', 'unix']),
    ].map(withLimits),
    faultsOf,
    // It leaves the type out of each application exception that it writes.
    serverFaultsOf: () => ({ unknownMethod: ['INTERNAL', 'maybe'] }),
  });
});
