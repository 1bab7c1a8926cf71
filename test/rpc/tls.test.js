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

  it('takes a renewed certificate with no failed call, and stays mutual', async () => {
    const renewed = await selfSigned('renewed');
    const tls = { ...server, ca: caller.cert, requestCert: true };
    const pair = await labPair({ tls }, { tls: { ca: server.cert, ...caller } });
    const { registry, client } = pair;
    const inFlight = client.work(1, 100);
    await client.whoami();
    await pair.server.setTls(renewed);
    assert.deepEqual([await inFlight, await client.whoami()], ['lab', 'lab']);
    const trusting = await labClient({ registry, tls: { ca: renewed.cert, ...caller } });
    assert.equal(await trusting.whoami(), 'lab');
    const stranger = await labClient({ registry, tls: { ca: renewed.cert } });
    await assert.rejects(stranger.whoami(), { code: 'UNAVAILABLE' });
  });

  it('keeps its certificate when the new one is unusable', async () => {
    const pair = await labPair({ tls: server }, { tls: { ca: server.cert } });
    for (const [options, cause] of [
      [{ cert: caller.cert }, /mismatch/],
      [{ key: 'not a key', cert: caller.cert }, /old options stay/],
      [{ key: Buffer.alloc(0), cert: '' }, /"key" is empty/],
      [undefined, /takes the options/],
    ]) {
      await assert.rejects(pair.server.setTls(options), cause);
    }
    assert.equal(await pair.client.whoami(), 'lab');
    await assert.rejects((await labPair()).server.setTls(server), /started without "tls"/);
  });

  it('says so when the client lacks it, or does not trust the server', async () => {
    const { registry, client } = await labPair({ tls: server });
    await assert.rejects(client.whoami(), /needs TLS/);
    await assert.rejects((await labClient({ registry, tls: true })).whoami(), /self-signed/);
  });
});
