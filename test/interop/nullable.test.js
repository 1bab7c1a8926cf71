import assert from 'node:assert/strict';
import { apacheService } from 'thriftkeeper/apache';
import { loadIdl } from 'thriftkeeper/codegen';
import { implement } from 'thriftkeeper/server';
import { connect, generate, serve } from '../apache/generated.js';
import { compileJava, fromRoot, THRIFT_COMPILER } from '../kit/index.js';

const IDL = fromRoot('test/interop/nullable.thrift');
const { Finder } = loadIdl(IDL);
const find = (name) => ({ here: name, gone: null })[name];
const handlers = { find, findOrNull: find };
const methods = { find: { nullable: true } };
const WAS_NULL = { code: 'INVALID_DATA', message: /result was null.*nullable/ };

describe('a null result', function () {
  this.timeout(90_000);

  it('reaches Java as MISSING_RESULT, and comes from Java as null where that is allowed', async () => {
    const java = await compileJava({ sources: ['test/interop/NullPeer.java'], idl: [IDL] });
    const peer = java.start('NullPeer', [String((await serve(Finder, handlers)).port)]);
    for (const nullable of [false, true]) {
      const [, type] = await peer.waitForLine(new RegExp(`^nullable ${nullable} type (\\d+)`));
      assert.equal(type, '5');
    }
    const [, port] = await peer.waitForLine(/^port (\d+)/);
    const client = await connect(Finder, { port });
    assert.deepEqual(
      [await client.findOrNull('gone'), await client.findOrNull('here')],
      [null, 'here'],
    );
    await assert.rejects(client.find('gone'), WAS_NULL);
    assert.equal(await (await connect(Finder, { port }, { methods })).find('gone'), null);
  });

  for (const protocol of ['binary', 'compact', 'json']) {
    it(`is allowed by the option of each end, also for Apache's generated code, in ${protocol}`, async () => {
      const { load } = await generate(THRIFT_COMPILER, 'js:node', IDL);
      for (const service of [Finder, apacheService('Finder', load('Finder'))]) {
        const services = [implement(service, handlers, { methods })];
        const server = await serve(service, handlers, { services });
        const client = await connect(service, server, { methods, protocol });
        const answers = await Promise.all(
          ['here', 'gone', 'undefined'].map((name) => client.find(name)),
        );
        assert.deepEqual(answers, ['here', null, null]);
        await assert.rejects((await connect(service, server, { protocol })).find('gone'), WAS_NULL);
      }
    });
  }

  it('is a logged fault of a handler that is not nullable', async () => {
    const server = await serve(Finder, handlers);
    const client = await connect(Finder, server, { methods });
    await assert.rejects(client.find('gone'), { ...WAS_NULL, executed: 'yes' });
    assert.ok(server.logger.find(/result was null/));
  });

  it('cannot be allowed for a method that does not exist', () => {
    const options = { methods: { fnd: { nullable: true } } };
    assert.throws(
      () => implement(Finder, handlers, options),
      /no method "fnd". Did you mean "find"/,
    );
  });
});
