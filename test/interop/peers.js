// Starts Apache's libraries, one process each. A peer reads commands, one on each line:
//
//   TAG serve TRANSPORT PROTOCOL MULTIPLEXED SECURITY       ->  TAG ok PORT
//   TAG call  TRANSPORT PROTOCOL MULTIPLEXED SECURITY PORT  ->  TAG ok sent=FIELDS received=FIELDS
//
// FIELDS are those of the sample that came out wrong. Any other mistake gives `TAG failed WHY`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findJavaTool, QUICK_JVM_FLAGS } from '../../packages/cli/dist/local-zookeeper/index.js';
import { cachedBuild, generateInto } from '../kit/build-cache.js';
import { compileJava, fromRoot, run, startNode, startPython, tempDir } from '../kit/index.js';

export const IDL = fromRoot('test/interop/exchange.thrift');

function driving(child) {
  let commands = 0;
  async function ask(command, { transport, protocol, multiplexed, security }, ...rest) {
    const tag = `#${++commands}`;
    child.writeLine([tag, command, transport, protocol, multiplexed, security, ...rest].join(' '));
    const reply = new RegExp(`^${tag} (ok|failed) (.*)`);
    const [, status, answer] = await child.waitForLine(reply, { timeoutMs: 25_000 });
    if (status === 'failed') throw new Error(`The peer says: ${answer}`);
    return answer;
  }
  return {
    serve: async (dialect) => Number(await ask('serve', dialect)),
    async call(dialect, port) {
      const [, ...lists] = /^sent=(\S*) received=(\S*)$/.exec(await ask('call', dialect, port));
      const [sent, received] = lists.map((list) => list.split(',').filter(Boolean));
      return { wrote: sent, read: received };
    },
  };
}

/** A folder with the key of `java` and the certificate of `ours`, in the forms that Java reads. */
async function keyStores({ java, ours }) {
  const cwd = tempDir({ 'java.key': java.key, 'java.pem': java.cert, 'ours.pem': ours.cert });
  const key = 'pkcs12 -export -inkey java.key -in java.pem -out java.p12 -passout pass:interop';
  const trust = '-importcert -noprompt -file ours.pem -keystore trusted.p12 -storepass interop';
  const quick = QUICK_JVM_FLAGS.map((flag) => `-J${flag}`);
  await run('openssl', key.split(' '), { cwd, check: true });
  await run(findJavaTool('keytool'), [...quick, ...trust.split(' ')], { cwd, check: true });
  return cwd;
}

export const START = {
  async Java(certificates) {
    const [java, stores] = await Promise.all([
      compileJava({
        sources: ['test/interop/JavaPeer.java', 'test/interop/PlainLogin.java'],
        idl: [IDL],
      }),
      keyStores(certificates),
    ]);
    return driving(java.start('JavaPeer', [stores]));
  },
  Python: async () => driving(await startPython('test/interop/python_peer.py', [], { idl: [IDL] })),
  async Node() {
    const generated = await cachedBuild('node', { files: [IDL], key: 'es6' }, async (folder) => {
      await generateInto(folder, 'js:node,es6', [IDL]);
      writeFileSync(join(folder, 'package.json'), '{ "type": "commonjs" }');
    });
    return driving(startNode('test/interop/node-peer.js', [generated]));
  },
};
