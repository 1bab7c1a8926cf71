import { withOptions } from 'thriftkeeper/client';
import { defer, until } from '../kit/index.js';

const TICK_MS = 5;

let lastCallId = 0;

/** Calls at a steady rate, whatever happens to them, and keeps what came of each. */
export class Load {
  /** `{ id, sentAt, endedAt }`, with the `server` that answered or the `error`. */
  outcomes = [];
  #inFlight = new Set();
  #timer;

  constructor(client, { perSecond = 400, workMs = 10, timeoutMs = 10_000 } = {}) {
    const view = withOptions(client, { timeoutMs });
    this.perSecond = perSecond;
    let due = 0;
    let last = performance.now();
    this.#timer = setInterval(() => {
      const now = performance.now();
      // What a pause of this process held back is not made up in one burst.
      due += (Math.min(now - last, 10 * TICK_MS) * this.perSecond) / 1000;
      for (last = now; due >= 1; due--) this.#call(view, workMs);
    }, TICK_MS);
    defer(() => this.stop());
  }

  get failures() {
    return this.outcomes.filter(({ error }) => error);
  }

  /** Resolves once each of these servers has answered a call that is made from now on. */
  async reaches(...servers) {
    const from = this.outcomes.length;
    const missing = () =>
      servers.filter(
        ({ name }) => !this.outcomes.slice(from).some(({ server }) => server === name),
      );
    await until(() => missing().length === 0, {
      timeoutMs: 40_000,
      intervalMs: 25,
      what: () =>
        `answers from ${missing().map(({ name }) => name)}; ${this.failures.at(-1)?.error}`,
    });
  }

  /** Resolves once `count` more calls have ended. */
  async goesOnFor(count) {
    const total = this.outcomes.length + count;
    await until(() => this.outcomes.length >= total, { timeoutMs: 40_000 });
  }

  async stop() {
    clearInterval(this.#timer);
    await Promise.all(this.#inFlight);
  }

  #call(client, workMs) {
    const call = { id: ++lastCallId, sentAt: performance.now() };
    const ended = client
      .work(call.id, workMs)
      .then(
        (server) => ({ server }),
        (error) => ({ error }),
      )
      .then((outcome) => {
        this.outcomes.push({ ...call, ...outcome, endedAt: performance.now() });
        this.#inFlight.delete(ended);
      });
    this.#inFlight.add(ended);
  }
}
