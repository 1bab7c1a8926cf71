import { spawn } from 'node:child_process';

// Each line lists what is alive. The input ends when this process does, however it dies.
const SCRIPT = 'while read -r line; do ids=$line; done; [ -z "$ids" ] || kill -s KILL -- $ids';

const alive = new Set();
let reaper;

function report() {
  if (!reaper) {
    reaper = spawn('sh', ['-c', SCRIPT], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    reaper.unref();
    reaper.stdin.unref();
  }
  reaper.stdin.write(`${[...alive].join(' ')}\n`);
}

/** Kills a process of ours (or a group: a negative id) if we die before `ended` resolves. */
export function reapUnless(ended, id) {
  alive.add(id);
  report();
  void ended.then(() => {
    alive.delete(id);
    report();
  });
}
