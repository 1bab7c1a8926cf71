// A scheduler on a simulated event loop: requests wait unseen while handlers hold the thread.
import { MethodLoad } from '../dist/admission/method-load.js';
import { Scheduler } from '../dist/admission/scheduler.js';

export class SimulatedClock {
  time = 0;
  #turn = [];
  #promises = [];
  #afterPromises = [];
  /** The latest first. */
  #timers = [];

  now = () => this.time;
  nextTurn = (work) => void this.#turn.push(work);
  afterPromises = (work) => void this.#afterPromises.push(work);
  promise = (work) => void this.#promises.push(work);
  after = (ms, work) => this.at(this.time + ms, work);

  at(time, work) {
    const timers = this.#timers;
    let [low, high] = [0, timers.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (timers[middle].time > time) low = middle + 1;
      else high = middle;
    }
    timers.splice(low, 0, { time, work });
  }

  #run(batch) {
    for (const work of batch) work();
    for (const work of this.#promises.splice(0)) work();
    for (const work of this.#afterPromises.splice(0)) work();
  }

  /** Each turn handles what was due when it began, as a poll of the sockets does. */
  runUntil(end) {
    while (this.time < end) {
      if (this.#turn.length === 0) {
        this.time = Math.max(this.time, Math.min(end, this.#timers.at(-1)?.time ?? end));
      }
      const due = [];
      while (this.#timers.at(-1)?.time <= this.time) due.push(this.#timers.pop().work);
      this.#run(due);
      this.#run(this.#turn.splice(0));
      this.time += 0.001;
    }
  }
}

export class Simulation {
  clock = new SimulatedClock();
  /** Every call, with its `sentAt`, and once it has ended its `tookMs` and `outcome`. */
  calls = [];
  #methods = new Map();
  #seed;

  constructor(limits = {}, seed = 1) {
    this.scheduler = new Scheduler(limits, this.clock);
    this.#seed = seed;
  }

  random() {
    this.#seed = (Math.imul(this.#seed, 1664525) + 1013904223) >>> 0;
    return (this.#seed + 1) / (2 ** 32 + 1);
  }

  /** Exponentially distributed. */
  around = (mean) => -mean * Math.log(this.random());

  // Handlers. Each is given the function that ends its call, and takes a time or a function for one.
  busy = (ms) => (end) => ((this.clock.time += valueOf(ms)), end());
  waits = (ms) => (end) => this.clock.after(valueOf(ms), end);

  /** Holds the thread only after an `await`, when all the calls of its turn have begun. */
  busyLater = (ms) => (end) => this.clock.promise(() => this.busy(ms)(end));

  /** Behind a pool that serves every call in order, also one whose caller has given up. */
  pooled(size, ms) {
    const line = [];
    let free = size;
    const serve = () => {
      if (free === 0 || line.length === 0) return;
      const end = line.shift();
      free--;
      this.clock.after(valueOf(ms), () => (free++, serve(), end()));
    };
    return (end) => (line.push(end), serve());
  }

  method(name) {
    if (!this.#methods.has(name)) this.#methods.set(name, new MethodLoad(name));
    return this.#methods.get(name);
  }

  send(sentAt, { handler, method = 'work', app = 'shop', timeoutMs = 200, onEnd, ...more }) {
    const { clock, scheduler } = this;
    const end = (outcome) => {
      Object.assign(call, { state: 'ended', tookMs: clock.time - sentAt });
      call.outcome = outcome === 'ok' && call.tookMs > timeoutMs ? 'late' : outcome;
      onEnd?.(call);
    };
    const call = {
      sentAt,
      method: this.method(method),
      headers: { app },
      responder: { peer: { host: '127.0.0.1' } },
      state: 'waiting',
      run() {
        Object.assign(call, { state: 'running', startedAt: clock.time });
        handler(() => (end('ok'), scheduler.release(call)));
      },
      fail: ({ code }) => end(code),
      heldBytes: 0,
      ...more,
    };
    clock.at(sentAt, () => {
      Object.assign(call, { receivedAt: clock.time, deadline: clock.time + timeoutMs });
      const refusal = scheduler.refusal(call);
      if (refusal) call.fail(refusal);
      else scheduler.submit(call);
    });
    this.calls.push(call);
    return call;
  }

  burst(at, count, options) {
    return Array.from({ length: count }, () => this.send(at, options));
  }

  /** Calls at random times, whatever becomes of them. */
  openLoop(perSecond, from, to, options) {
    const times = [];
    for (let at = from; at < to; at += this.around(1000 / perSecond)) times.push(at);
    return times.reverse().map((at) => this.send(at, options));
  }

  /** Each of `inFlight` callers makes its next call when its last has ended. */
  closedLoop(inFlight, from, to, options) {
    const calls = [];
    const next = (at) => at < to && calls.push(this.send(at, { ...options, onEnd }));
    const onEnd = () => next(this.clock.time + 1);
    for (let caller = 0; caller < inFlight; caller++) next(from);
    return calls;
  }

  run(ms) {
    this.clock.runUntil(ms);
  }
}

const valueOf = (ms) => (typeof ms === 'function' ? ms() : ms);

export const withOutcome = (calls, wanted) => calls.filter(({ outcome }) => outcome === wanted);

export const percentile = (calls, share) =>
  calls.map(({ tookMs }) => tookMs).sort((a, b) => a - b)[Math.floor(share * (calls.length - 1))];
