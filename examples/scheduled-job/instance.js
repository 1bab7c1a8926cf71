// One instance of a service with a job. Start as many as you like: each tick runs on one of them.
import { scheduleJob } from 'thriftkeeper/election';
import { connectRegistry } from 'thriftkeeper/registry';

const id = process.argv[2] ?? `pid${process.pid}`;

// A short session makes the takeover quick to watch. In production, keep the default of 10 s.
const registry = await connectRegistry(process.env.THRIFTKEEPER_REGISTRY, {
  sessionTimeoutMs: 2000,
});

const job = await scheduleJob({
  registry,
  id,
  name: 'report',
  cron: '* * * * * *',
  run({ scheduledAt, token }) {
    console.log(`${id} runs the report for ${scheduledAt.toISOString()} with token ${token}`);
  },
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    await job.close();
    await registry.close();
  });
}
