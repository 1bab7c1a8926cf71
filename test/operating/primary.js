// A user's own cluster of program.js. A message makes it replace each process in turn.
import cluster from 'node:cluster';
import { once } from 'node:events';
import { fromRoot } from '../kit/project-root.js';

cluster.setupPrimary({ exec: fromRoot('test/operating/program.js') });

const start = () => once(cluster.fork(), 'listening');
await Promise.all(Array.from({ length: Number(process.argv[3]) }, start));

process.on('message', async () => {
  for (const [index, old] of Object.values(cluster.workers).entries()) {
    await start();
    // Both are usual.
    if (index === 0) old.disconnect();
    else old.process.kill('SIGTERM');
    await once(old, 'exit');
  }
  process.send(Object.values(cluster.workers).map(({ process }) => `${process.pid}`));
});
process.send(Object.values(cluster.workers).map(({ process }) => `${process.pid}`));
