import assert from 'node:assert/strict';
import { CallLog, MAX_RECORDS } from '../dist/traffic/call-log.js';
import { MAX_ROWS, MAX_SERVICES, Traffic } from '../dist/traffic/traffic.js';

const PLACE = { group: 'g', service: 'S' };
const START = 1_800_000_000_000;
const source = (side) => ({ side, group: 'g', app: 'app', instance: 'i:1', from: 0, to: 1000 });
const near = (actual, expected, share = 0.001) =>
  assert.ok(Math.abs(actual - expected) <= expected * share, `${actual} is not ${expected}`);

describe('traffic', () => {
  let now, traffic;
  beforeEach(() => {
    now = START;
    traffic = new Traffic(() => now);
  });

  /** Bucket 24 is up to 8 ms, and bucket 56 up to 128 ms. */
  function report(side, calls, { errors = {}, bucket = 24, service = 'S', ...rest } = {}) {
    const stats = { service, method: 'm', calls, errors, totalMs: 0, histogram: [[bucket, calls]] };
    traffic.add({ ...source(side), ...rest, methods: [stats], records: [] });
  }
  function forSeconds(seconds, work, everyMs = 1000) {
    for (let i = 0; i < seconds; i++) {
      now += everyMs;
      work();
    }
  }

  it('takes the fuller count of the two ends, and the latency of the servers', () => {
    forSeconds(10, () => {
      report('server', 100, { errors: { CANCELLED: 1 } });
      report('client', 80, { errors: { DEADLINE_EXCEEDED: 1, UNAVAILABLE: 2 }, bucket: 56 });
    });
    const { p50, p99, ...counts } = traffic.ofService(PLACE, 'both');
    const errors = { DEADLINE_EXCEEDED: 10, UNAVAILABLE: 20 };
    assert.deepEqual(counts, { calls: 1000, rate: 100, failures: 30, errors });
    for (const quantile of [p50, p99]) near(quantile, 8, 0.05);
    near(traffic.ofService(PLACE, 'client').p50, 128, 0.05);
  });

  it('finds p99 among the calls of all instances together', () => {
    report('server', 980);
    report('server', 20, { instance: 'slow:1', bucket: 56 });
    const { p50, p99 } = traffic.ofService(PLACE, 'both');
    near(p50, 8, 0.05);
    near(p99, 128, 0.05);
    assert.equal(traffic.ofInstance(PLACE, 'slow:1').calls, 20);
  });

  it('forgets calls after a minute', () => {
    report('server', 5);
    now += 49_000;
    assert.deepEqual(traffic.busyServices('g'), ['S']);
    now += 11_000;
    assert.deepEqual([traffic.ofService(PLACE, 'both').calls, traffic.busyServices('g')], [0, []]);
  });

  it('charts a steady rate as flat in every range, though reports drift', () => {
    const tick = () => report('server', 107, { to: 1070, errors: { INTERNAL: 107 } });
    forSeconds(22_000, tick, 1070);
    for (const range of ['5m', '15m', '1h', '6h']) {
      const { calls, failures, p99 } = traffic.chart(PLACE, 'both', range);
      for (const value of [...calls, ...failures]) near(value, 100);
      for (const value of p99) near(value, 8, 0.05);
    }
  });

  it('charts nothing before its start, and zero for a silence', () => {
    forSeconds(10, () => report('server', 10));
    now += 12_000;
    const { calls, p50 } = traffic.chart(PLACE, 'both', '5m');
    assert.deepEqual(calls.slice(-5), [null, 10, 10, 0, 0]);
    assert.equal(p50.at(-1), null);
    forSeconds(2, () => report('server', 0), 450_000);
    assert.deepEqual(new Set(traffic.chart(PLACE, 'both', '15m').calls), new Set([0]));
  });

  it('counts codes that it does not know as one', () => {
    report('server', 3, { errors: { A: 1, constructor: 1, INTERNAL: 1 } });
    assert.deepEqual(traffic.ofService(PLACE, 'both').errors, { OTHER: 2, INTERNAL: 1 });
  });

  it('keeps a bounded number of services, and makes room when one is idle', () => {
    for (let i = 0; i <= MAX_SERVICES; i++) report('server', 1, { service: `S${i}` });
    assert.deepEqual([traffic.busyServices('g').length, traffic.capped], [MAX_SERVICES, true]);
    now += 60_000;
    report('server', 1);
    assert.deepEqual([traffic.busyServices('g'), traffic.capped], [['S'], false]);
  });

  it('keeps a bounded number of instances, and the whole count of their service', () => {
    for (let i = 0; i < MAX_ROWS + 5; i++) report('server', 1, { instance: `i:${i}` });
    assert.equal(traffic.names(PLACE, 'instance').length, MAX_ROWS - 1, 'one row is the method');
    assert.equal(traffic.ofService(PLACE, 'both').calls, MAX_ROWS + 5);
    now += 60_000;
    report('server', 1, { instance: 'new:1' });
    assert.deepEqual(traffic.names(PLACE, 'instance'), ['new:1']);
  });
});

describe('the log of calls', () => {
  let log;
  beforeEach(() => void (log = new CallLog(() => START)));
  function add(side, ...records) {
    const usual = {
      traceId: 't',
      service: 'S',
      method: 'm',
      peer: '',
      startedAt: 1,
      code: 'INTERNAL',
    };
    log.add({ ...source(side), records: records.map((record) => ({ ...usual, ...record })) });
  }
  const find = (search = '', service) => log.find({ group: 'g', service, search });

  it('joins each record to one from the other end', () => {
    add('server', {}, {}, { traceId: '' });
    add('client', {}, { traceId: '' });
    assert.deepEqual(
      find()
        .map(({ seenBy }) => seenBy.join())
        .sort(),
      ['client', 'client,server', 'server', 'server'],
    );
  });

  it('lists a sampled success only in a search for its trace', () => {
    add('server', { traceId: 'abc', code: undefined });
    assert.deepEqual(
      [find(), find('S.m'), find(' ABC ')].map(({ length }) => length),
      [0, 0, 1],
    );
  });

  it("drops a noisy service's oldest records, and keeps a quiet one's", () => {
    add('server', { service: 'Quiet' });
    for (let i = 0; i < 2 * MAX_RECORDS; i++) add('server', { traceId: `#${i}.`, startedAt: i });
    assert.equal(find('', 'Quiet').length, 1);
    assert.deepEqual(find(`#${MAX_RECORDS}.`), []);
    assert.equal(find()[0].traceId, `#${2 * MAX_RECORDS - 1}.`);
  });
});
