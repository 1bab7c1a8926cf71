import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startEnsemble, startNode, tempDir, until } from '../kit/index.js';
import { now } from './machine-clock.js';

export const SESSION_TIMEOUT_MS = 2000;
const CANDIDATES = 5;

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
    const child = startNode(new URL('candidate.js', import.meta.url), args, { env });
    members.set(id, { id, child, links });
    await child.waitForMessage(undefined, { timeoutMs: 60_000 });
  }

  async function replace({ id, child, links }) {
    members.delete(id);
    await child.stop();
    await add(links);
  }

  const waitFor = (fits, what) => until(() => entries().find(fits), { intervalMs: 100, what });
  const claimAfter = (time, { not } = {}) =>
    waitFor(({ at, id }) => at > time && id !== not?.id, 'a claim to be master');
  const successorOf = (master) => claimAfter(now(), { not: master });

  /** Each strikes, waits for a master, repairs, and gives that master's first claim. */
  const faults = {
    async 'kill -9'(master) {
      const succession = successorOf(master);
      await master.child.kill();
      return succession.finally(() => replace(master));
    },
    async SIGSTOP(master) {
      master.child.pause();
      return successorOf(master).finally(() => master.child.resume());
    },
    async 'silent link'(master) {
      for (const link of master.links) link.silence();
      return successorOf(master).finally(() => master.links.forEach((link) => link.restore()));
    },
    async 'ZooKeeper leader killed'() {
      await ensemble.killLeader();
      // Until then a claim could rest on a lease from before the fault.
      return claimAfter(now() + SESSION_TIMEOUT_MS).finally(() => ensemble.restore());
    },
    async 'close()'(master) {
      master.child.send('close');
      return successorOf(master).finally(() => replace(master));
    },
  };

  await Promise.all(Array.from({ length: CANDIDATES }, () => add()));
  return {
    faults: Object.keys(faults),
    /** Resolves, once the job has run again, to the ms from the fault to the next master's claim. */
    async strike(fault) {
      const master = members.get((await claimAfter(now())).id);
      const struck = now();
      const { at } = await faults[fault](master);
      const repaired = Date.now();
      await waitFor(({ tick }) => tick > repaired - 1000, 'a run of the job');
      return at - struck;
    },
    check: () => checkJournal(entries()),
  };
}
