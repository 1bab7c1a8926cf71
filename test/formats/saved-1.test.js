// Files of format 1 that hold policy. Every release must open them, so they are never regenerated.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { connectRegistry } from 'thriftkeeper/registry';
import { commandLine } from '../cli/command-line.js';
import { governed, opened, outcome } from '../governance/fixtures.js';
import { tempDir } from '../kit/index.js';
import { labClient, serveLab } from '../kit/lab.js';

const KEYS = [
  {
    salt: '00112233445566778899aabbccddeeff',
    hash: '6f34a0d37cb75e5149db1e0028017a427bf2583961e61825a227c202833f2ab2',
  },
];
const AT = '2026-12-26T00:00:00.000Z';

async function assertKeyed(registry) {
  await serveLab({ registry });
  assert.equal(await outcome(await labClient({ registry })), 'UNAUTHENTICATED');
  assert.equal(await outcome(await labClient({ registry, secretKey: 'key' })), 'lab');
}

describe('what was saved in format 1', () => {
  it('opens as the snapshot of a policy', async () => {
    const path = '/thriftkeeper/groups/default/services/Lab/policy';
    const key = { registry: 'memory:saved-1', path, user: process.getuid?.() };
    const hash = createHash('sha256').update(JSON.stringify(key)).digest('hex').slice(0, 16);
    const content = { format: 1, ...key, savedAt: AT, document: { format: 1, keys: KEYS } };
    const snapshotDir = tempDir({ [`document-${hash}.json`]: JSON.stringify(content) });
    await assertKeyed(await opened(connectRegistry(key.registry, { snapshotDir })));
  });

  it('opens as an export', async () => {
    const { registry } = await governed();
    const fields = { format: 1, keys: KEYS };
    const documents = [{ kind: 'service-policy', group: 'default', service: 'Lab', fields }];
    const input = JSON.stringify({ format: 1, exportedAt: AT, documents });
    await commandLine(registry).text('import', { input });
    await assertKeyed(registry);
  });
});
