// Apache's output for shop.thrift, and servers and clients of it that end with the test.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { implement, startServer } from 'thriftkeeper/server';
import { cachedBuild } from '../kit/build-cache.js';
import { defer, fromRoot, recordingLogger, run, THRIFT_COMPILER } from '../kit/index.js';

export const IDL = fromRoot('test/apache/shop.thrift');

/** One that is not installed has no path. */
export const COMPILERS = {
  "the system's compiler": THRIFT_COMPILER,
  'compiler 0.22': process.env.THRIFT_COMPILER_022 || undefined,
};

/** Resolves to `{ folder, load }`, where `load` requires a generated file. */
export async function generate(compiler, generator, idl = IDL) {
  const inputs = { files: [idl], key: [compiler, generator] };
  const folder = await cachedBuild('node', inputs, async (out) => {
    await run(compiler, ['-r', '--gen', generator, '-out', out, idl], { check: true });
    writeFileSync(`${out}/package.json`, '{ "type": "commonjs" }');
  });
  return { folder, load: (name) => createRequire(`${folder}/`)(`./${name}.js`) };
}

/** A method that `handlers` lacks does nothing. */
export async function serve(service, handlers, options) {
  const idle = service.schema.methods.map(({ name }) => [name, () => {}]);
  const all = Object.getPrototypeOf(handlers) === Object.prototype;
  const logger = recordingLogger();
  const server = await startServer({
    services: [implement(service, all ? { ...Object.fromEntries(idle), ...handlers } : handlers)],
    registry: false,
    host: '127.0.0.1',
    drainTimeoutMs: 100,
    logger,
    ...options,
  });
  defer(() => server.close());
  return { port: server.port, logger };
}

export async function connect(service, { port }, options) {
  const addresses = [`127.0.0.1:${port}`];
  const client = await getBalancedClient(service, {
    addresses,
    logger: recordingLogger(),
    ...options,
  });
  defer(() => closeClient(client, { timeoutMs: 0 }));
  return client;
}
