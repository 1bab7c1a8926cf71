/** A `Clock` that moves only when it is told to. */
export class FakeClock {
  now = 0;
  timers = new Set();

  after(ms, action) {
    const timer = { at: this.now + ms, action };
    this.timers.add(timer);
    return () => this.timers.delete(timer);
  }

  /** Runs the timers that fall due in order, and lets the promises of each settle. */
  async advance(ms) {
    const end = this.now + ms;
    for (;;) {
      const [first] = [...this.timers].sort((a, b) => a.at - b.at);
      if (first === undefined || first.at > end) break;
      this.timers.delete(first);
      this.now = first.at;
      first.action();
      await new Promise(setImmediate);
    }
    this.now = end;
  }
}
