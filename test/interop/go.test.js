import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { loadIdl } from 'thriftkeeper/codegen';
import { cachedBuild, generateInto } from '../kit/build-cache.js';
import { fromRoot, run, startProgram, tempDir } from '../kit/index.js';
import { GO_LIBRARIES } from '../kit/installed.js';
import { COMMON, PLAIN, testMatrix, THEADER, UNIX, ZLIB } from './matrix.js';
import { driving, IDL } from './peers.js';

const SOURCES = ['peer.go', 'exchange.go'].map((name) => fromRoot(`test/interop/go/${name}`));

async function start(keys) {
  const built = await cachedBuild('go', { files: [IDL, ...SOURCES] }, async (folder) => {
    mkdirSync(join(folder, 'src'));
    await generateInto(join(folder, 'src'), 'go', [IDL]);
    const env = {
      GO111MODULE: 'off',
      GOPATH: [folder, GO_LIBRARIES].join(delimiter),
      GOCACHE: fromRoot('.cache/go-build'),
      CGO_ENABLED: '0',
    };
    await run('go', ['build', '-o', join(folder, 'peer'), ...SOURCES], { env, check: true });
  });
  return driving(startProgram(join(built, 'peer'), [keys]));
}

describe("interop with Apache's Go library", () => {
  const ends = testMatrix({ start, both: [...COMMON, ...ZLIB, ...UNIX, ...THEADER] });

  it("needs an argument's default to be sent, and we send it", async () => {
    const port = await ends.peer.serve(PLAIN);
    assert.equal(await (await ends.client(PLAIN, port)).page(), 20);

    const folder = tempDir({ 'bare.thrift': 'service Bare { i32 page() }' });
    const { Bare } = loadIdl(join(folder, 'bare.thrift'));
    assert.equal(await (await ends.client(PLAIN, port, { service: Bare })).page(), 0);
  });
});
