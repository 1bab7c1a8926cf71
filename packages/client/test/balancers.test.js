import assert from 'node:assert/strict';
import { consistentHashBalancer, hashText } from '../dist/routing/balancers/consistent-hash.js';
import { leastLoadedBalancer } from '../dist/routing/balancers/least-loaded.js';
import { PeakEwma } from '../dist/endpoint/peak-ewma.js';
import { randomBalancer } from '../dist/routing/balancers/random.js';
import { roundRobinBalancer } from '../dist/routing/balancers/round-robin.js';

const candidate = (address, more) => ({ address, weight: 100, inFlight: 0, latencyMs: 0, ...more });
const weighing = (weights) =>
  Object.entries(weights).map(([address, weight]) => candidate(address, { weight }));
const fleetOf = (size) => Array.from({ length: size }, (_, i) => candidate(`node-${i}:9090`));

/** In place of `Math.random`: the Park-Miller generator. */
function seeded(state = 1) {
  return () => (state = (state * 48271) % 0x7fffffff) / 0x7fffffff;
}

const picks = (pick, count) =>
  Array.from({ length: count }, (_, i) => pick({ hashKey: `key-${i}` }).address);

function assertShares(addresses, expected) {
  for (const [address, share] of Object.entries(expected)) {
    const found = addresses.filter((each) => each === address).length / addresses.length;
    assert.ok(Math.abs(found - share) <= 0.01, `${address} got ${found}, not ${share}`);
  }
}

for (const [name, balancer] of [
  ['random', randomBalancer],
  ['round-robin', roundRobinBalancer],
  ['least-loaded', leastLoadedBalancer],
  ['consistent-hash', consistentHashBalancer],
]) {
  describe(`the ${name} balancer`, () => {
    for (const weights of [
      { a: 5, b: 5, c: 5 },
      { a: 100, b: 300, c: 600 },
      { a: 0.5, b: 1.25, c: 0.75 },
      { a: 1 },
    ]) {
      it(`shares calls by the weights ${Object.values(weights)}`, () => {
        const total = Object.values(weights).reduce((sum, weight) => sum + weight);
        const shares = Object.entries(weights).map(([address, weight]) => [
          address,
          weight / total,
        ]);
        // Over many fleets, since the shares of keys vary with the addresses.
        const random = seeded();
        const hosts = Array.from({ length: 60 }, (_, port) => {
          const fleet = weighing(weights).map((each) => ({
            ...each,
            address: `${each.address}:${port}`,
          }));
          return picks(balancer(random)(fleet), 1000).map((address) => address[0]);
        });
        assertShares(hosts.flat(), Object.fromEntries(shares));
      });
    }

    it('picks a candidate at either end of the range of random numbers', () => {
      for (const candidates of [fleetOf(3), weighing({ a: 0.1, b: 0.2, c: 0.3 })]) {
        for (const value of [0, 1 - 2 ** -53]) {
          assert.ok(candidates.includes(balancer(() => value)(candidates)({})));
        }
      }
    });

    it('looks at no more than two of a thousand candidates for a pick', () => {
      const seen = new Set();
      const watch = { get: (target, key) => (seen.add(target), target[key]) };
      const pick = balancer(seeded())(fleetOf(1000).map((each) => new Proxy(each, watch)));
      seen.clear();
      pick({ hashKey: 'key' });
      assert.ok(seen.size <= 2, `${seen.size} were read`);
    });
  });
}

describe('round-robin', () => {
  it("spreads a heavy instance's turns over the round", () => {
    const pick = roundRobinBalancer(() => 0)(weighing({ a: 300, b: 200 }));
    assert.equal(picks(pick, 10).join(''), 'babaababaa');
  });

  it('starts at a random place', () => {
    const first = (value) => roundRobinBalancer(() => value)(fleetOf(3))({}).address;
    assert.equal(new Set([0, 0.4, 0.8].map(first)).size, 3);
  });

  it('gives the lightest instance a turn in each round', () => {
    const pick = roundRobinBalancer(() => 0)(weighing({ a: 1e9, b: 1 }));
    assert.ok(picks(pick, 101).includes('b'));
  });
});

describe('least-loaded', () => {
  const winner = (a, b) => {
    const pick = leastLoadedBalancer(seeded())([candidate('a', a), candidate('b', b)]);
    return [...new Set(picks(pick, 50))].join();
  };

  it('takes the lower product of latency and calls, divided by weight', () => {
    assert.equal(winner({ latencyMs: 10 }, { latencyMs: 2 }), 'b');
    assert.equal(winner({ latencyMs: 10 }, { latencyMs: 2, inFlight: 5 }), 'a');
    assert.equal(winner({ latencyMs: 10 }, { latencyMs: 2, inFlight: 5, weight: 200 }), 'b');
  });

  it('tries a new instance with one call, and waits for its answer', () => {
    assert.equal(winner({ latencyMs: 5 }, {}), 'b');
    assert.equal(winner({ latencyMs: 5 }, { inFlight: 1 }), 'a');
  });

  it('leaves out the slow one of three', () => {
    const candidates = ['a', 'b', 'slow'].map((address) =>
      candidate(address, { latencyMs: address === 'slow' ? 51 : 1 }),
    );
    assertShares(picks(leastLoadedBalancer(seeded())(candidates), 20_000), { a: 0.5, slow: 0 });
  });
});

describe('consistent-hash', () => {
  const owners = (candidates) => picks(consistentHashBalancer(seeded())(candidates), 5000);
  const fleet = fleetOf(10);

  it('agrees between clients, whatever the order of their lists', () => {
    const other = consistentHashBalancer(seeded(7))(fleet.toReversed());
    assert.deepEqual(picks(other, 5000), owners(fleet));
  });

  it('agrees with earlier releases', () => {
    assert.deepEqual(['', 'user-1', '☃'].map(hashText), [2872998923, 2005895916, 4161361004]);
    assert.equal(
      owners(fleet)
        .slice(0, 20)
        .join('')
        .replace(/node-|:9090/g, ''),
      '77298087495577847563',
    );
  });

  for (const [change, changed] of [
    ['leaves', fleet.toSpliced(3, 1)],
    ['loses weight', fleet.with(3, { ...fleet[3], weight: 10 })],
  ]) {
    it(`moves only the keys of an instance that ${change}, and spreads them`, () => {
      const [before, after] = [owners(fleet), owners(changed)];
      const moved = (_, key) => before[key] !== after[key];
      assert.deepEqual(new Set(before.filter(moved)), new Set([fleet[3].address]));
      assert.equal(new Set(after.filter(moved)).size, 9);
    });
  }

  it('moves no other key when the heaviest instance leaves', () => {
    const mixed = weighing({ heavy: 1000, a: 100, b: 30, c: 250 });
    const [before, after] = [owners(mixed), owners(mixed.slice(1))];
    const losers = before.filter((owner, key) => owner !== after[key]);
    assert.deepEqual(new Set(losers), new Set(['heavy']));
  });

  it('gives light instances their share beside a heavy one', () => {
    const pick = consistentHashBalancer()(weighing({ heavy: 1000, a: 5, b: 5, c: 5, d: 5 }));
    const found = picks(pick, 203_000);
    for (const light of 'abcd') {
      const keys = found.filter((address) => address === light).length;
      assert.ok(keys > 750 && keys < 1250, `${light} got ${keys} keys in place of 1,000`);
    }
  });

  it('copes with the largest and the smallest weights', () => {
    for (const weight of [Number.MAX_VALUE, Number.MIN_VALUE]) {
      assert.equal(new Set(owners(weighing({ a: weight, b: weight }))).size, 2);
    }
  });

  it('sends a call with no key to a random instance', () => {
    const pick = consistentHashBalancer(seeded())(weighing({ a: 1, b: 3 }));
    assertShares(
      picks(() => pick({}), 20_000),
      { a: 0.25, b: 0.75 },
    );
  });
});

describe('peak EWMA', () => {
  const assertNear = (found, expected) => assert.ok(Math.abs(found - expected) < 0.01, `${found}`);
  const after = (...observations) => {
    const average = new PeakEwma();
    for (const [latencyMs, now] of observations) average.observe(latencyMs, now);
    return average;
  };

  it('is 0 before a reply, and jumps to a peak at once', () => {
    assert.equal(after().at(5000), 0);
    assert.equal(after([2, 1000], [100, 1001]).at(1001), 100);
  });

  it('falls with time, not with the number of fast replies', () => {
    const burst = Array.from({ length: 1000 }, () => [10, 0]);
    assertNear(after([100, 0], ...burst).at(0), 100);
    assertNear(after([100, 0], [10, 2000]).at(2000), 10 + 90 / Math.E);
  });

  it('fades while no reply comes, so that a slow instance is tried again', () => {
    assertNear(after([100, 1000]).at(3000), 100 / Math.E);
    assertNear(after([100, 1000]).at(60_000), 0);
  });

  it('does not grow when asked about an earlier time', () => {
    assert.equal(after([100, 1000]).at(0), 100);
  });
});

describe('the least-loaded balancer of a busy client', () => {
  /** The last 16,000 of 20,000 picks among 20 instances, and the share that repeat the one before. */
  function picked({ gapMs, latencyMs }) {
    let calls = 0;
    const candidates = fleetOf(20).map((each) => ({ ...each, latencyMs }));
    const pick = leastLoadedBalancer(seeded(), () => calls * gapMs)(candidates);
    const addresses = picks(() => (calls++, pick()), 20_000).slice(4000);
    const repeats = addresses.filter((address, i) => address === addresses[i - 1]).length;
    return { addresses, repeated: repeats / addresses.length };
  }

  it('sends runs of 8 calls to quick instances, and still spreads them over all', () => {
    const { addresses, repeated } = picked({ gapMs: 0.04, latencyMs: 1 });
    assert.ok(repeated >= 7 / 8 - 0.001 && repeated < 0.9, String(repeated));
    assertShares(addresses, { 'node-0:9090': 0.05, 'node-19:9090': 0.05 });
    assert.equal(new Set(addresses).size, 20);
  });

  for (const [when, load] of [
    ['below 20,000 calls a second', { gapMs: 0.06, latencyMs: 1 }],
    ['in one burst', { gapMs: 0, latencyMs: 1 }],
    ['to instances that take 10 ms', { gapMs: 0.04, latencyMs: 10 }],
    ['to instances that have never answered', { gapMs: 0.04, latencyMs: 0 }],
  ]) {
    it(`sends no runs ${when}`, () => assert.ok(picked(load).repeated < 0.06));
  }
});
