// Each way to choose a dialect reaches each dialect. The peers' own files test the bytes.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { apacheService } from 'thriftkeeper/apache';
import { openSession } from 'thriftkeeper/client';
import { connect, generate, serve } from '../apache/generated.js';
import { commandLine } from '../cli/command-line.js';
import { selfSigned } from '../kit/certificates.js';
import { defer, fromRoot, startFaultProxy, tempDir, THRIFT_COMPILER } from '../kit/index.js';
import { labClient, memoryRegistry, serveLab } from '../kit/lab.js';
import { connect as openRegistry } from '../registry/fixtures.js';

const verify = (username, password) => username === 'ann' && password === 'a:b';
const sasl = { username: 'ann', password: 'a:b' };

/** The options of each end, and how the client's bytes start, in Latin-1. */
const DIALECTS = {
  HTTP: {
    client: { transport: 'http', http: { path: '/rpc' } },
    server: { http: true },
    bytes: /^POST \/rpc /,
  },
  'JSON over HTTP': {
    client: { transport: 'http', protocol: 'json' },
    server: { http: true },
    bytes: /^POST \/ .*\[1,"echo"/s,
  },
  SASL: { client: { sasl }, server: { sasl: { verify } }, bytes: /^.{5}PLAIN/s },
  'JSON with zlib': {
    client: { transport: 'framed', protocol: 'json', compression: 'zlib' },
    bytes: /^.{4}\x78/s,
  },
  'framed THeader': {
    client: { transport: 'framed-header', compression: 'zlib' },
    bytes: /^.{9}\xff/s,
  },
  TTHeader: { client: { transport: 'ttheader' }, bytes: /^.{4}[^\0]\0\0\0.*echo/s },
};

/** Options as flags and settings spell them: `[['http-path', '/rpc']]`. */
const spelled = ({ http, sasl, ...rest }) =>
  Object.entries({
    ...rest,
    'http-path': http?.path,
    sasl: sasl && `${sasl.username}:${sasl.password}`,
  }).filter(([, value]) => value !== undefined);

describe('a dialect', () => {
  const cli = commandLine('memory:unused');
  let tls, ca, Lab;
  before(async () => {
    tls = await selfSigned('lab');
    ca = join(tempDir({ 'ca.pem': tls.cert }), 'ca.pem');
    const { load } = await generate(THRIFT_COMPILER, 'js:node', fromRoot('idl/lab.thrift'));
    Lab = apacheService('Lab', load('Lab'));
  });

  for (const [name, { client, server, bytes }] of Object.entries(DIALECTS)) {
    it(`is spoken by call and describe, with TLS: ${name}`, async () => {
      const { address } = await serveLab({ ...server, tls });
      const flags = [...spelled(client), ['address', address], ['ca', ca]];
      const args = flags.flatMap(([flag, value]) => [`--${flag}`, value]);
      const [echoed, described] = await Promise.all([
        cli.text('call Lab.echo ["世界"]', { args }),
        cli.text('describe Lab', { args }),
      ]);
      assert.equal(echoed, '"世界"\n');
      assert.match(described, /string echo\(1: string text\)/);
    });

    it(`is chosen by the settings: ${name}`, async () => {
      const proxy = await startFaultProxy((await serveLab(server)).port);
      for (const [key, value] of spelled(client)) {
        const variable = `THRIFTKEEPER_${key.toUpperCase().replace('-', '_')}`;
        process.env[variable] = value;
        defer(() => delete process.env[variable]);
      }
      let sent = '';
      proxy.observers.add((chunk, way) => way === 'requests' && (sent += chunk.toString('latin1')));
      const lab = await labClient({ addresses: [proxy.address], settings: true });
      assert.equal(await lab.echo('世界'), '世界');
      assert.match(sent, bytes);
    });

    it(`is spoken by apacheService on both ends: ${name}`, async () => {
      const lab = await connect(Lab, await serve(Lab, { echo: (text) => text }, server), client);
      assert.equal(await lab.echo('世界'), '世界');
    });
  }

  it('is spoken by call on a Unix socket, also HTTP', async () => {
    const path = join(tempDir(), 's');
    await serveLab({ path, host: undefined, http: true });
    const line = `call Lab.whoami --address unix:${path}`;
    const answers = await Promise.all([cli.text(line), cli.text(`${line} --transport http`)]);
    assert.deepEqual(answers, ['"lab"\n', '"lab"\n']);
  });

  it("is taken from each HiveServer2's node, for calls and for sessions", async () => {
    const registry = memoryRegistry();
    const connection = await openRegistry(registry);
    const mounted = await serveLab({ name: 'http' });
    const web = createServer((request, response) => {
      const admitted = request.headers.authorization === `Basic ${btoa('ann:a:b')}`;
      if (admitted && request.url === '/cliservice') mounted.handleHttp(request, response);
      else response.writeHead(401).end();
    });
    await once(web.listen(0, '127.0.0.1'), 'listening');
    defer(() => web.close());
    const modes = {
      sasl: [await serveLab({ name: 'sasl', sasl: { verify } }), 'authentication=LDAP'],
      nosasl: [await serveLab({ name: 'nosasl' }), 'authentication=NOSASL'],
      http: [web.address(), 'transport.mode=http'],
    };
    for (const [mode, [{ port }, setting]] of Object.entries(modes)) {
      const node = `/${mode}/serverUri=127.0.0.1:${port};version=4.0.1;sequence=0000000001`;
      await connection.store.create(node, Buffer.from(`hive.server2.${setting}`));
      const layout = { kind: 'hiveserver2', path: `/${mode}` };
      const lab = await labClient({ registry, layout, sasl });
      assert.deepEqual([await lab.whoami(), await (await openSession(lab)).whoami()], [mode, mode]);
    }
  });
});
