import assert from 'node:assert/strict';
import { CallLog, MAX_RECORDS } from '../dist/traffic/call-log.js';
import { Conditions } from '../dist/traffic/conditions.js';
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
  function report(
    side,
    calls,
    { errors = {}, bucket = 24, service = 'S', peer, retried, hedges, ...rest } = {},
  ) {
    const histogram = [[bucket, calls]];
    const stats = {
      service,
      method: 'm',
      peer,
      calls,
      errors,
      totalMs: 0,
      histogram,
      retried,
      hedges,
    };
    traffic.add({ ...source(side), ...rest, methods: [stats], records: [] });
  }
  function forSeconds(seconds, work, everyMs = 1000) {
    for (let i = 0; i < seconds; i++) {
      now += everyMs;
      work();
    }
  }

  it('takes the fuller count and the slower latency where reports name no peers', () => {
    forSeconds(10, () => {
      report('server', 100, { errors: { CANCELLED: 1 } });
      report('client', 80, { errors: { DEADLINE_EXCEEDED: 1, UNAVAILABLE: 2 }, bucket: 56 });
    });
    const { p50, p99, ...counts } = traffic.ofService(PLACE, 'both');
    const errors = { DEADLINE_EXCEEDED: 10, UNAVAILABLE: 20 };
    assert.deepEqual(counts, {
      calls: 1000,
      rate: 100,
      failures: 30,
      errors,
      shed: 0,
      retries: 0,
      hedges: 0,
    });
    for (const quantile of [p50, p99]) near(quantile, 128, 0.05);
    near(traffic.ofService(PLACE, 'server').p50, 8, 0.05);
  });

  /** A client with the id `c`, and a server at `instance`. */
  const fromClient = (calls, more) => report('client', calls, { instance: 'c', ...more });
  const outcome = ({ calls, errors }) => [calls, errors];

  it('puts the timeouts that only a caller sees on their instance, and in p99', () => {
    forSeconds(10, () => {
      report('server', 15, { instance: 'good:1', peer: 'c' });
      // The slow calls end well in the server's eyes, long after their caller has left.
      report('server', 15, { instance: 'slow:1', peer: 'c' });
      fromClient(15, { peer: 'good:1' });
      fromClient(10, { peer: 'slow:1' });
      fromClient(5, { peer: 'slow:1', errors: { DEADLINE_EXCEEDED: 5 }, bucket: 66 });
    });
    now += 3000;
    assert.deepEqual(outcome(traffic.ofService(PLACE, 'both')), [300, { DEADLINE_EXCEEDED: 50 }]);
    assert.deepEqual(outcome(traffic.ofInstance(PLACE, 'good:1')), [150, {}]);
    assert.deepEqual(outcome(traffic.ofInstance(PLACE, 'slow:1')), [
      150,
      { DEADLINE_EXCEEDED: 50 },
    ]);
    near(traffic.ofService(PLACE, 'both').p99, 300, 0.05);
    near(traffic.ofInstance(PLACE, 'slow:1').p99, 300, 0.05);
  });

  for (const [who, silent, ours, code] of [
    ['another stack', '', '', 'NO_INSTANCES'],
    ['a client with fixed addresses', 'fixed', 'i:1', 'DEADLINE_EXCEEDED'],
    ['anyone, where neither end names peers', undefined, undefined, 'NO_INSTANCES'],
  ]) {
    it(`adds the calls of ${who} to the failures of a reporting caller`, () => {
      forSeconds(20, () => {
        report('server', 10, { peer: silent, errors: { INTERNAL: 1 } });
        fromClient(10, { peer: ours, errors: { [code]: 10 } });
      });
      const { calls, failures } = traffic.chart(PLACE, 'both', '5m');
      assert.deepEqual([calls.at(-1), failures.at(-1)], [20, 11]);
      now += 2000;
      for (const figures of [
        traffic.ofService(PLACE, 'both'),
        traffic.ofMethod(PLACE, 'm', 'both'),
      ]) {
        assert.deepEqual(outcome(figures), [400, { INTERNAL: 20, [code]: 200 }]);
      }
    });
  }

  it('counts a retried call once for its service, and on each instance that it tried', () => {
    report('server', 4, { instance: 'full:1', peer: 'c', errors: { OVERLOADED: 4 } });
    report('server', 4, { instance: 'free:1', peer: 'c' });
    fromClient(0, { peer: 'full:1', retried: { OVERLOADED: 4 }, hedges: 2 });
    fromClient(4, { peer: 'free:1' });
    now += 3000;
    const { calls, failures, shed, retries, hedges } = traffic.ofService(PLACE, 'both');
    assert.deepEqual([calls, failures, shed, retries, hedges], [4, 0, 4, 4, 2]);
    assert.deepEqual(outcome(traffic.ofInstance(PLACE, 'full:1')), [4, { OVERLOADED: 4 }]);
    assert.deepEqual(outcome(traffic.ofInstance(PLACE, 'free:1')), [4, {}]);
  });

  it("takes an instance's figures from its server where the caller names no instances", () => {
    fromClient(7, { errors: { INTERNAL: 1 } });
    report('server', 7, { peer: 'c', errors: { INTERNAL: 1 } });
    for (const figures of [traffic.ofService(PLACE, 'both'), traffic.ofInstance(PLACE, 'i:1')]) {
      assert.deepEqual(outcome(figures), [7, { INTERNAL: 1 }]);
    }
  });

  it("drops an instance's current rate to nothing within ten seconds", () => {
    forSeconds(30, () => report('server', 18, { peer: 'fixed' }), 1010);
    near(traffic.currentRate(PLACE, 'i:1'), 18, 0.25);
    now += 10_000;
    assert.equal(traffic.currentRate(PLACE, 'i:1'), 0);
  });

  it('gives the figures of the range that is asked for', () => {
    const ranges = ['6h', '1h', '15m', '5m', '1m'];
    for (const minutesAgo of [300, 50, 12, 4, 0.5]) {
      now = START + (400 - minutesAgo) * 60_000;
      fromClient(1, { errors: { INTERNAL: 1 } });
    }
    now = START + 400 * 60_000;
    ranges.forEach((range, index) => {
      const expected = [5 - index, { INTERNAL: 5 - index }];
      assert.deepEqual(outcome(traffic.ofService(PLACE, 'both', range)), expected);
      assert.deepEqual(outcome(traffic.ofMethod(PLACE, 'm', 'both', range)), expected);
    });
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
    assert.equal(traffic.names(PLACE, 'instance').length, MAX_ROWS);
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
      peer: 'i:1',
      peerApp: 'app',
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

  it('joins the calls of one trace by their instance, and then by their outcome', () => {
    const atServer = (instance, ...codes) => {
      const usual = { traceId: 't', service: 'S', method: 'm', peerApp: 'app', startedAt: 1 };
      log.add({
        ...source('server'),
        instance,
        records: codes.map((code) => ({ ...usual, code })),
      });
    };
    atServer('b:1', 'OVERLOADED');
    atServer('a:1', undefined, 'INTERNAL');
    add(
      'client',
      { peer: 'a:1', code: 'DEADLINE_EXCEEDED' },
      { peer: 'a:1' },
      { peer: 'b:1', code: 'OVERLOADED' },
    );
    assert.deepEqual(
      find('t').map(({ instance, code, seenBy }) => `${instance} ${code} ${seenBy.length}`),
      ['a:1 DEADLINE_EXCEEDED 2', 'a:1 INTERNAL 2', 'b:1 OVERLOADED 2'],
    );
  });

  it('finds the calls that have every word of a search', () => {
    add('client', { error: 'The disk is full' }, { method: 'other' });
    assert.deepEqual(
      ['internal i:1', 'FULL  s.m disk', 'disk other'].map((search) => find(search).length),
      [2, 1, 0],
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

describe("callers' conditions", () => {
  it('are current while they are repeated, and are listed for five minutes', () => {
    let now = START;
    const conditions = new Conditions(() => now);
    const ejected = { kind: 'ejected', service: 'S', subject: 'i:1', reason: 'slow' };
    conditions.add({ ...source('client'), conditions: [ejected, { ...ejected, kind: 'later' }] });
    const states = [0, 5000, 300_000].map((later) => {
      now = START + later;
      return conditions.of(PLACE).map(({ reason, current }) => [reason, current]);
    });
    assert.deepEqual(states, [[['slow', true]], [['slow', false]], []]);
  });
});
