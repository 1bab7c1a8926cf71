import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listElections, listJobs } from 'thriftkeeper/election';
import { connectRegistry } from 'thriftkeeper/registry';
import { outsideTest } from '../kit/clean-up.js';
import { defer, recordingLogger, startEnsemble, startNode, tempDir, until } from '../kit/index.js';
import { now } from './machine-clock.js';

export const SESSION_TIMEOUT_MS = 2000;
const CANDIDATES = 5;
const LEADER_KILLED = 'ZooKeeper leader killed';

/** Folds the journal's claims into terms, in the order of their tokens. */
function termsOf(entries) {
  const terms = new Map();
  for (const { id, token, at } of entries.filter((entry) => 'token' in entry)) {
    const key = `${token} ${id}`;
    terms.set(key, { id, token, from: at, ...terms.get(key), to: at });
  }
  return [...terms.values()].sort((a, b) => a.token - b.token);
}

/** Throws unless terms follow one another with rising tokens, and no tick started twice. */
export function checkJournal(entries) {
  const terms = termsOf(entries);
  for (const [index, term] of terms.slice(1).entries()) {
    const last = terms[index];
    const pair = JSON.stringify([last, term]);
    assert.ok(last.token < term.token, `Two masters had one token: ${pair}`);
    assert.ok(last.to < term.from, `Terms overlap, or a token fell: ${pair}`);
  }
  const ticks = entries.flatMap((entry) => entry.tick ?? []).sort();
  const repeated = ticks.filter((tick, index) => tick === ticks[index - 1]);
  assert.deepEqual(repeated, [], 'These ticks started twice');
  return { terms: terms.length, ticks: ticks.length };
}

/** Five candidate processes, each on links of its own to an ensemble of three. */
export async function startFleet() {
  const ensemble = await startEnsemble();
  const journal = join(tempDir({ journal: '' }), 'journal');
  const entries = () =>
    readFileSync(journal, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const members = new Map();
  let started = 0;

  async function add(links) {
    links ??= await Promise.all(ensemble.members.map((member) => member.link()));
    const id = `candidate-${++started}`;
    const args = [links.map((link) => link.address).join(), SESSION_TIMEOUT_MS, id, journal];
    const env = { THRIFTKEEPER_LOG_LEVEL: 'silent' };
    const script = new URL('candidate.js', import.meta.url);
    const child = outsideTest(() => startNode(script, args, { env }));
    members.set(id, { id, child, links });
    await child.waitForMessage(undefined, { timeoutMs: 60_000 });
  }

  async function replace({ id, child, links }) {
    members.delete(id);
    await child.stop();
    await add(links);
  }

  const waitFor = (fits, what) => until(() => entries().find(fits), { intervalMs: 100, what });

  /** Each strikes the masters, and gives the function that repairs the damage. */
  const faults = {
    async 'kill -9'(masters) {
      await Promise.all(masters.map(({ child }) => child.kill()));
      return () => Promise.all(masters.map(replace));
    },
    SIGSTOP(masters) {
      for (const { child } of masters) child.pause();
      return () => masters.forEach(({ child }) => child.resume());
    },
    'silent link'(masters) {
      const links = masters.flatMap((master) => master.links);
      for (const link of links) link.silence();
      return () => links.forEach((link) => link.restore());
    },
    async [LEADER_KILLED]() {
      await ensemble.killLeader();
      return () => ensemble.restore();
    },
    'close()'(masters) {
      for (const { child } of masters) child.send('close');
      return () => Promise.all(masters.map(replace));
    },
  };

  await Promise.all(Array.from({ length: CANDIDATES }, () => add()));
  const registry = await connectRegistry(ensemble.address, { logger: recordingLogger() });
  defer(() => registry.close());

  /** Waits until every process is queued once in both, and gives the election's and the job's master. */
  const settledMasters = () =>
    until(
      async () => {
        const queues = [...(await listElections({ registry })), ...(await listJobs({ registry }))];
        for (const { candidates } of queues) {
          assert.deepEqual(candidates.map(({ id }) => id).sort(), [...members.keys()].sort());
        }
        return [...new Set(queues.map(({ master }) => members.get(master.id)))];
      },
      { intervalMs: 50, what: 'every candidate to be queued' },
    );

  return {
    faults: Object.keys(faults),
    /** Resolves, once the fleet is whole again, to the longest time without a master, in ms. */
    async strike(fault) {
      const start = now();
      const before = await waitFor(({ at }) => at > start, 'a first master');
      const masters = await settledMasters();
      const repair = await faults[fault](masters);
      // ZooKeeper's leader may go and cost nobody a term. Until a session has passed, though, a
      // claim could rest on a lease from before.
      const mayStay = fault === LEADER_KILLED;
      const [struck, struckAt] = [now() + (mayStay ? SESSION_TIMEOUT_MS : 0), Date.now()];
      const isHeir = (id) => mayStay || masters.every((master) => master.id !== id);
      const after = await waitFor(({ at, id }) => at > struck && isHeir(id), 'a new master');
      await waitFor(({ tick, id }) => tick > struckAt && isHeir(id), 'a run of the job');
      await repair();
      await settledMasters();
      const claims = entries()
        .map(({ at }) => at)
        .filter((at) => at >= before.at && at <= after.at)
        .sort((a, b) => a - b);
      return Math.max(...claims.slice(1).map((at, index) => at - claims[index]));
    },
    check: () => checkJournal(entries()),
  };
}
