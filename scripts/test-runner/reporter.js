import { writeFileSync } from 'node:fs';
import { format } from 'node:util';
import Mocha from 'mocha';

const { Base, Spec } = Mocha.reporters;

/** How long the last clean-up may keep the process, before it counts as a leak. */
const EXIT_TIMEOUT_MS = 30_000;

/** Mocha's usual report, whose totals and failures go to the runner in place of the terminal. */
export default class BatchReporter extends Spec {
  epilogue() {
    const { passes, pending, failures } = this.stats;
    const log = Base.consoleLog;
    let details = '';
    Base.consoleLog = (...args) => (details += `${format(...args)}\n`);
    Base.list(this.failures);
    Base.consoleLog = log;
    writeFileSync(process.env.TEST_RESULT, JSON.stringify({ passes, pending, failures, details }));
    setTimeout(() => {
      console.error(`The tests ended, and left open: ${process.getActiveResourcesInfo()}`);
      process.exit(1);
    }, EXIT_TIMEOUT_MS).unref();
  }
}
