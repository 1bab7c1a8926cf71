// A process that stands in an election, schedules a job, and writes down what it believes.
import { appendFileSync } from 'node:fs';
import { joinElection, scheduleJob } from 'thriftkeeper/election';
import { connectRegistry } from 'thriftkeeper/registry';
import { now } from './machine-clock.js';

const [address, sessionTimeoutMs, id, journal] = process.argv.slice(2);
const note = (entry) => appendFileSync(journal, `${JSON.stringify({ id, ...entry })}\n`);

const registry = await connectRegistry(address, {
  sessionTimeoutMs: Number(sessionTimeoutMs),
  connectTimeoutMs: 30_000,
});
const election = await joinElection('chaos', { registry, id });
const job = await scheduleJob({
  registry,
  id,
  name: 'chaos',
  cron: '* * * * * *',
  run: ({ scheduledAt }) => note({ tick: scheduledAt.getTime() }),
});

// The time is read between two sightings of one term, so no pause can move it out of that term.
function claim() {
  const { term } = election;
  const at = now();
  if (term && term === election.term) note({ at, token: Number(term.token) });
}
election.on('elected', claim);
setInterval(claim, 25);
process.on('message', () => Promise.all([election.close(), job.close()]));
process.send('joined');
