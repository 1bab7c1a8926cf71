// Each contender starts its two processes, and resolves to the function that measures one round.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { findJavaTool } from '../packages/cli/dist/local-zookeeper/index.js';
import { cachedBuild, generateInto } from '../test/kit/build-cache.js';
import {
  compileJava,
  defer,
  fromRoot,
  sharedZooKeeper,
  startNode,
  startProgram,
} from '../test/kit/index.js';
import { govern } from './govern.js';

const IDL = fromRoot('idl/bench.thrift');
const WAIT = { timeoutMs: 120_000, intervalMs: 100 };

function startEnd(role, module, options) {
  const env = { THRIFTKEEPER_LOG_LEVEL: 'warn' };
  return startNode('bench/end.js', [role, module, JSON.stringify(options)], { env });
}

export async function serve(module, options) {
  const server = startEnd('serve', module, options);
  return { server, ...(await server.waitForMessage(undefined, WAIT)) };
}

async function connect(module, options) {
  const client = startEnd('connect', module, options);
  await client.waitForMessage(undefined, WAIT);
  return (round) => (client.send(round), client.waitForMessage(undefined, WAIT));
}

async function pair(module, options = {}) {
  const { port } = await serve(module, options);
  return connect(module, { ...options, port });
}

const newRegistry = async () => (await sharedZooKeeper()).address;
const ours = async (options) => pair('thriftkeeper', { registry: await newRegistry(), ...options });

export const apacheCode = () =>
  cachedBuild('bench', { files: [IDL], key: 'es6' }, async (folder) => {
    await generateInto(folder, 'js:node,es6', [IDL]);
    writeFileSync(`${folder}/package.json`, '{ "type": "commonjs" }');
  });

/** With the JVM's own defaults, not the quick-start flags of the tests. */
async function startJava(...args) {
  const { classPath } = await compileJava({ sources: ['bench/peers/JavaPeer.java'], idl: [IDL] });
  return startProgram(findJavaTool('java'), ['-cp', classPath, 'JavaPeer', ...args]);
}

const javaPort = async () =>
  Number((await (await startJava()).waitForLine(/^port (\d+)/, WAIT))[1]);

export const CONTENDERS = {
  Thriftkeeper: ours,
  async 'Thriftkeeper with key, quota and monitor'() {
    const monitor = createServer((request, response) =>
      request.resume().on('end', () => response.end()),
    );
    await once(monitor.listen(0, '127.0.0.1'), 'listening');
    defer(() => void monitor.close());
    const registry = await newRegistry();
    const secretKey = await govern(registry, `http://127.0.0.1:${monitor.address().port}/`);
    return ours({ registry, secretKey });
  },
  'Thriftkeeper with apacheService': async () =>
    pair('apache', { registry: await newRegistry(), generated: await apacheCode() }),
  thrift: async (options) => pair('thrift', { ...options, generated: await apacheCode() }),
  'thrift + generic-pool': async (options) =>
    pair('thrift', { ...options, generated: await apacheCode(), pooled: true }),
  'grpc-js': (options) => pair('grpc', options),
  'Fastify + undici': (options) => pair('fastify', options),
  'Raw sockets': (options) => pair('raw', options),
  async Java() {
    const client = await startJava(await javaPort());
    return async ({ work, inFlight, ms }) => {
      client.writeLine(`${work} ${inFlight} ${ms}`);
      const [, ...figures] = await client.waitForLine(/^result (\S+) (\S+) (\S+)/, WAIT);
      const [rate, p50, p99] = figures.map(Number);
      return { rate, p50, p99 };
    };
  },
  'Thriftkeeper to Java': async () => connect('thriftkeeper', { port: await javaPort() }),
  'thrift + generic-pool to Java': async () =>
    connect('thrift', {
      generated: await apacheCode(),
      port: await javaPort(),
      pooled: true,
      unframed: true,
    }),
  '1 worker': () => ours({ cpuBound: true }),
  '2 workers': () => ours({ cpuBound: true, workers: 2 }),
  '100 instances': () => ours({ instances: 100 }),
  '1,000 instances': () => ours({ instances: 1000 }),
};
