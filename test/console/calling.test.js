import assert from 'node:assert/strict';
import { Refused } from '../../gen-nodejs/lab.js';
import { selfSigned } from '../kit/certificates.js';
import { until } from '../kit/index.js';
import { serveLab } from '../kit/lab.js';
import { openConsole } from './fixture.js';

describe('calling through the console', () => {
  let site, operator, certificate;
  before(async () => {
    certificate = await selfSigned('server');
    site = await openConsole({ roles: ['operator'], tls: { ca: certificate.cert } });
    operator = await site.logIn('operator');
  });

  /** Resolves to the server, with a function that posts a request about it. */
  async function serve(service, options) {
    const server = await serveLab({
      registry: site.registry,
      service: { name: service },
      ...options,
    });
    await until(async () => (await operator.get(`api/instances?service=${service}`)).length);
    const { address } = server;
    const ask = async (path, more) =>
      (await operator('POST', `api/${path}`, { service, address, addresses: [address], ...more }))
        .body;
    return { ...server, ask };
  }

  it('gives a result, a declared exception, or the path of a wrong argument', async () => {
    const echo = (text) => (text === 'no' ? Promise.reject(new Refused({ reason: 'é' })) : text);
    const { ask, address } = await serve('Echo', { handlers: { echo } });
    const call = (text) => ask('call', { method: 'echo', arguments: text });
    assert.equal((await call('{"text": "private"}')).result, 'private');
    const thrown = await call('["no"]');
    assert.deepEqual([thrown.exception, thrown.fields], ['Refused', { reason: 'é' }]);
    const { failure } = await call('{"text": 7}');
    assert.deepEqual([failure.code, failure.executed], ['INVALID_DATA', 'no']);
    assert.match(failure.message, /echo\.text/);
    assert.equal(site.logger.find(/operator called "Echo\.echo"/).fields.detail, `at ${address}`);
    assert.doesNotMatch(JSON.stringify(site.logger.entries), /private/);
  });

  it("needs a service's key to describe or call it, and does not log it", async () => {
    await site.governance.servicePolicy({ service: 'Keyed' }).update({ secretKey: 's3cret' });
    const { ask } = await serve('Keyed');
    const call = { method: 'whoami', arguments: '' };
    assert.equal((await ask('describe')).failure.code, 'UNAUTHENTICATED');
    assert.equal((await ask('call', call)).failure.code, 'UNAUTHENTICATED');
    assert.equal((await ask('describe', { secretKey: 's3cret' })).schema.name, 'Lab');
    assert.equal((await ask('call', { ...call, secretKey: 's3cret' })).result, 'lab');
    assert.doesNotMatch(JSON.stringify(site.logger.entries), /s3cret/);
  });

  it('speaks TLS to an instance that registered with it, and checks its certificate', async () => {
    const trusted = await serve('Trusted', { tls: certificate });
    assert.equal((await trusted.ask('call', { method: 'whoami', arguments: '' })).result, 'lab');
    const unknown = await serve('Unknown', { tls: await selfSigned('other') });
    const [{ health, problem }] = await unknown.ask('health');
    assert.equal(health, 'UNREACHABLE');
    assert.match(problem, /certificate/);
  });

  it('connects only to an address that is registered for the service', async () => {
    const { ask, address } = await serve('Listed');
    const stranger = (await serveLab({ service: { name: 'Listed' } })).address;
    for (const path of ['call', 'describe']) {
      const { error } = await ask(path, { address: stranger, method: 'whoami', arguments: '' });
      assert.equal(error, `Listed has no registered instance at ${stranger}.`);
    }
    assert.deepEqual(await ask('health', { addresses: [stranger, address] }), [
      { address, health: 'SERVING' },
    ]);
  });
});
