import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { histogramQuantile, parseMonitorReport, registerMonitor } from 'thriftkeeper/registry';
import { Reporter } from '../../packages/monitoring/dist/internal.js';
import { defer, recordingLogger, until } from '../kit/index.js';
import { failureOf, labClient, serveLab, tally } from '../kit/lab.js';
import { governed, opened } from './fixtures.js';

const token = 'a-token-of-some-length';

/** While `held` is an array, the monitor keeps its answers there. */
async function startMonitor() {
  const monitor = { reports: [], tokens: new Set() };
  const server = createServer(async (request, response) => {
    monitor.tokens.add(request.headers.authorization);
    monitor.reports.push(parseMonitorReport(await json(request)));
    if (monitor.held) monitor.held.push(response);
    else response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  return Object.assign(monitor, { url: `http://127.0.0.1:${server.address().port}/reports` });
}

describe('monitors', () => {
  it('get counts, histograms and records from both ends, and never an argument', async () => {
    const { registry } = await governed();
    const echo = () => Promise.reject(new Error('broken'));
    await serveLab({ registry, app: 'labs', handlers: { echo } });
    const client = await labClient({ registry, app: 'shop' });
    const { url, reports, tokens } = await startMonitor();
    await opened(registerMonitor({ registry, url, token }));
    await until(() =>
      client.whoami().then(() => new Set(reports.map(({ side }) => side)).size === 2),
    );

    await Promise.all(Array.from({ length: 256 }, (_, id) => client.work(id, 20)));
    await failureOf(client.echo('a private argument'));
    const [atClient, atServer] = await Promise.all(
      ['client', 'server'].map(async (side) => {
        const of = (list, name) =>
          reports
            .filter((it) => it.side === side)
            .flatMap((it) => it[list])
            .filter(({ method }) => method === name);
        const [failed] = await until(
          () => of('records', 'echo').length > 0 && of('records', 'echo'),
        );
        assert.equal(
          of('methods', 'work').reduce((sum, { calls }) => sum + calls, 0),
          256,
        );
        assert.ok(histogramQuantile(of('methods', 'work')[0].histogram, 0.5) > 17);
        assert.deepEqual(of('methods', 'echo')[0].errors, { INTERNAL: 1 });
        assert.equal(of('records', 'work').length, 2);
        return failed;
      }),
    );
    assert.match(atClient.traceId, /^[0-9a-f]{32}$/);
    assert.deepEqual(
      [atServer.traceId, atServer.peerApp, atClient.peerApp],
      [atClient.traceId, 'shop', 'labs'],
    );
    assert.deepEqual([...tokens], [`Bearer ${token}`]);
    assert.doesNotMatch(JSON.stringify(reports), /private/);
  });

  it('hold up no call when they never answer', async () => {
    const { registry } = await governed();
    const monitor = Object.assign(await startMonitor(), { held: [] });
    await opened(registerMonitor({ registry, url: monitor.url, token }));
    await serveLab({ registry });
    const client = await labClient({ registry });
    await until(() => client.whoami().then(() => monitor.held.length === 2));
    assert.deepEqual(await tally(500, () => client.whoami()), { lab: 500 });
  });

  it('lose the oldest reports when they fall behind', async () => {
    const monitor = Object.assign(await startMonitor(), { held: [] });
    const source = { side: 'client', group: 'g', app: 'a', instance: 'i' };
    const reporter = new Reporter(source, recordingLogger());
    defer(() => reporter.close());
    reporter.setMonitors([{ url: monitor.url, token }]);
    const record = {
      service: 's',
      method: 'm',
      peer: 'p',
      startedAt: 1,
      durationMs: 1,
      code: 'INTERNAL',
    };
    for (let batch = 0; batch < 200; batch++) {
      for (let i = 0; i < 500; i++)
        reporter.record({ ...record, traceId: `${batch}`, error: 'x'.repeat(999) });
      reporter.flush();
    }
    const [response] = await until(() => monitor.held.length > 0 && monitor.held);
    monitor.held = undefined;
    response.end();
    await until(() => monitor.reports.at(-1).records[0].traceId === '199');
    assert.ok(JSON.stringify(monitor.reports).length < 2.2e6, `${monitor.reports.length} reports`);
  });
});
