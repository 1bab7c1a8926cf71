import assert from 'node:assert/strict';
import { selfSigned } from '../kit/certificates.js';
import { labClient, labPair } from '../kit/lab.js';

describe('TLS', () => {
  let server, caller;
  before(async () => ([server, caller] = await Promise.all(['server', 'billing'].map(selfSigned))));
  const whoami = ({ peer }) => peer.certificate?.subject ?? 'nobody';

  it('carries calls of any size, in any dialect', async () => {
    for (const transport of ['header', 'buffered']) {
      const { client } = await labPair(
        { tls: server, handlers: { whoami } },
        { tls: { ca: server.cert }, transport },
      );
      const texts = [1, 100, 20_000, 3_000_000, 5].map((size, i) => `${i}`.repeat(size));
      assert.deepEqual(await Promise.all(texts.map((text) => client.echo(text))), texts);
      assert.equal(await client.whoami(), 'nobody');
    }
  });

  it("gives the handler the caller's certificate, and refuses a caller without one", async () => {
    const tls = { ...server, ca: caller.cert, requestCert: true };
    const { registry, client } = await labPair(
      { tls, handlers: { whoami } },
      { tls: { ca: server.cert, ...caller } },
    );
    assert.equal(await client.whoami(), 'CN=billing');
    const stranger = await labClient({ registry, tls: { ca: server.cert } });
    await assert.rejects(stranger.whoami(), { code: 'UNAVAILABLE', executed: 'no' });
  });

  it('says so when the client lacks it, or does not trust the server', async () => {
    const { registry, client } = await labPair({ tls: server });
    await assert.rejects(client.whoami(), /needs TLS/);
    await assert.rejects((await labClient({ registry, tls: true })).whoami(), /self-signed/);
  });
});
