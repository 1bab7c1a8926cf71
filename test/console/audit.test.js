import assert from 'node:assert/strict';
import { StoreError } from 'thriftkeeper/registry';
import { AuditLog } from '../../packages/console/dist/audit/audit-log.js';
import {
  auditEntry,
  MAX_AUDIT_ENTRIES,
  recordingTo,
  storeAuditEntry,
} from '../../packages/governance/dist/internal.js';
import { paths } from '../../packages/store/dist/internal.js';
import { defer, recordingLogger, until } from '../kit/index.js';
import { serveLab } from '../kit/lab.js';
import { LAB_POLICY, openConsole } from './fixture.js';

describe('the audit log', () => {
  it('has the outcome of each call that ran, and outlives its console', async () => {
    const first = await openConsole();
    const { registry } = first;
    const admin = await first.logIn('admin');
    const echo = (text) => (text === 'bad' ? Promise.reject(new Error('s3cret')) : text);
    const { address } = await serveLab({ registry, handlers: { echo } });
    await until(async () => (await admin.get('api/instances?service=Lab')).length);
    for (const [method, text] of [
      ['echo', '["ok"]'],
      ['echo', '[7]'],
      ['nothing', ''],
      ['echo', '["bad"]'],
    ]) {
      await admin('POST', 'api/call', { service: 'Lab', address, method, arguments: text });
    }
    await admin.edit(LAB_POLICY, { quota: { calls: 5 } });
    await first.close();

    const later = await (await openConsole({ registry, roles: [] })).logIn('admin');
    const entries = await later.get('api/audit');
    assert.deepEqual(
      entries.map(({ user, via, action, outcome }) => [user, via, action, outcome]),
      [
        ['admin', 'console', 'changed', undefined],
        ['admin', 'console', 'called', 'INTERNAL'],
        ['admin', 'console', 'called', 'succeeded'],
      ],
    );
    assert.doesNotMatch(JSON.stringify(entries), /s3cret/);
  });

  it('keeps only the newest entries in the registry', async () => {
    const { store } = await openConsole({ roles: [] });
    const entry = (n) => auditEntry('a', 'command line', { action: 'reset', target: `#${n}` });
    for (let n = 0; n < MAX_AUDIT_ENTRIES + 5; n++) await storeAuditEntry(store, entry(n));
    const names = (await store.children(paths.audit)).sort();
    assert.equal(names.length, MAX_AUDIT_ENTRIES);
    assert.equal(JSON.parse((await store.get(`${paths.audit}/${names[0]}`)).data).target, '#5');
  });

  it('records a change whose answer was lost, but not one that was never sent', async () => {
    const logger = recordingLogger();
    const audit = new AuditLog((await openConsole({ roles: [] })).store, logger);
    defer(() => audit.close());
    const lose = () => Promise.reject(new StoreError('DISCONNECTED', 'lost'));
    for (const state of ['connected', 'disconnected']) {
      const recording = recordingTo({ state }, (deed) => audit.record('a', deed));
      await assert.rejects(recording({ action: 'changed', target: state }, lose), /lost/);
    }
    assert.deepEqual(logger.messages(), ['Console: a may have changed connected.']);
  });
});
