import assert from 'node:assert/strict';
import { paths } from '../../packages/store/dist/internal.js';
import { LAB_POLICY, openConsole } from './fixture.js';

describe('editing through the console', () => {
  let site, admin, viewer;
  before(async () => {
    site = await openConsole({ roles: ['admin', 'viewer'] });
    [admin, viewer] = await Promise.all([site.logIn('admin'), site.logIn('viewer')]);
  });

  for (const [path, first, second] of [
    ['service?service=A%2F..%2F%3F', { quota: { calls: 1 } }, { quota: { calls: 2 } }],
    ['app?app=a&group=other', { quotaWindowMs: 10 }, { quotaWindowMs: 20 }],
    ['reference?app=a&service=A', { timeoutMs: 10 }, { timeoutMs: 20 }],
    ['configuration?app=a', 'a=1', 'a=2'],
  ]) {
    it(`changes and resets ${path}, but not over a revision that it did not see`, async () => {
      const at = `api/documents/${path}`;
      const empty = await admin.get(at);
      const { body: saved } = await admin.edit(at, first);
      assert.notDeepEqual(saved.value, empty.value);
      const { revision } = empty;
      assert.equal((await admin('PATCH', at, { revision, change: second })).status, 409);
      assert.equal((await admin('PATCH', at, { change: second })).status, 400);
      assert.equal((await admin('DELETE', at, { revision })).status, 409);
      assert.equal((await admin('DELETE', at, {})).status, 409);
      assert.deepEqual(await admin.get(at), saved);
      assert.deepEqual((await admin('DELETE', at, saved)).body.value, empty.value);
    });
  }

  it('refuses a change to a user who was changed meanwhile', async () => {
    const stale = await site.governance.users.add('raced', {
      password: '12345678',
      role: 'viewer',
    });
    await site.governance.users.update('raced', { role: 'operator' });
    assert.equal((await admin('PATCH', 'api/users', { ...stale, role: 'admin' })).status, 409);
    assert.equal((await admin('DELETE', 'api/users', stale)).status, 409);
  });

  it('names what is wrong with a change, and logs none that was refused', async () => {
    const before = await admin.get('api/audit');
    for (const [answer, status, message] of [
      [await admin.edit(LAB_POLICY, { quota: { calls: -1 } }), 400, /quota\.calls/],
      [await admin.edit(LAB_POLICY, { split: { '1.x': 50 } }), 400, /add up to 50, not 100/],
      [await admin.edit(LAB_POLICY, null), 400, /expected object/],
      [await admin.edit('api/documents/configuration', {}), 400, /expected the text/],
      [
        await admin('PATCH', LAB_POLICY, '{"secretKey": s3cret'),
        400,
        /^The request is not JSON\.$/,
      ],
      [await admin('PATCH', LAB_POLICY, {}, { 'content-length': 2 ** 21 }), 413, /larger than/],
      [
        await admin('POST', 'api/users', { name: 'x', password: 'y', role: 'admin' }),
        400,
        /8 char/,
      ],
      [await admin('GET', 'api/documents/service'), 400, /^service: /],
    ]) {
      assert.match(answer.body.error, message);
      assert.equal(answer.status, status);
    }
    assert.deepEqual(await admin.get('api/audit'), before);
  });

  it('says that a stored policy is invalid, and resets it', async () => {
    await site.store.create(paths.servicePolicy('default', 'Broken'), Buffer.from('{oops'));
    const at = 'api/documents/service?service=Broken';
    assert.match((await admin.get(at)).invalid, /not a JSON object/);
    assert.equal((await admin('DELETE', at, {})).status, 200);
    assert.equal((await admin.get(at)).value.keyCount, 0);
  });

  it('logs each change with its user, and never a key, a password or configuration', async () => {
    const reference = 'api/documents/reference?app=a%0Aforged&service=Lab';
    const answers = [
      await admin.edit(LAB_POLICY, {
        secretKey: 's3cret-1',
        addSecretKey: 's3cret-2',
        quota: { calls: 7 },
      }),
      await admin.edit(reference, { secretKey: 's3cret-3' }),
      await admin.edit('api/documents/configuration', 'db.password=s3cret-4').then(() => 'text'),
      await admin('POST', 'api/users', { name: 'new', password: 's3cret-5', role: 'viewer' }),
      await site.anonymous('POST', 'api/session', { name: 's3cret-6', password: 's3cret-7' }),
      await admin.get(reference),
      await admin.get('api/users'),
    ];
    assert.deepEqual(site.logger.messages('info').slice(-4), [
      'Console: admin changed the policy of service "Lab".',
      'Console: admin changed the policy of calls from "a\\nforged" to "Lab".',
      'Console: admin changed the configuration of group "default".',
      'Console: admin added the user "new".',
    ]);
    const entries = await admin.get('api/audit');
    assert.deepEqual(JSON.parse(entries[3].detail), {
      secretKey: '(hidden)',
      addSecretKey: '(hidden)',
      quota: { calls: 7 },
    });
    assert.doesNotMatch(JSON.stringify([answers, entries, site.logger.entries]), /s3cret|scrypt/);
    assert.deepEqual(await viewer.get('api/audit'), entries.slice(1), 'a viewer sees no users');
  });
});
