import { CallQueue, type Failure } from '#wire';
import type { Candidate, Origin } from './candidate.js';
import type { Clock } from './clock.js';
import { FairQueue } from './fair-queue.js';
import type { Flow } from './flow.js';
import { SLICE_MS, ThreadSlice } from './thread-slice.js';

/** With neither given, the scheduler adapts. With either, it is a thread pool with one line. */
export interface SchedulerLimits {
  readonly maxConcurrency?: number;
  readonly maxQueue?: number;
}

const DEFAULT_CONCURRENCY = 1024;
const DEFAULT_QUEUE = 1024;
/** Deadlines and memory bound an adaptive queue first. This bounds oneway calls. */
const ADAPTIVE_QUEUE = 16_384;
/** Slots past the default, for flows that hold few, so that a batch cannot shut everybody out. */
const RESERVED_SLOTS = 256;
const FEW_SLOTS = 64;

/** A busy scheduler asks this often to be told of the loop's next turn, and not for each call. */
const WATCH_TURN_MS = 4;
/** How often calls that cannot start are checked for their time. */
const SWEEP_MS = 10;
/** What a start costs its flow: at least this, and this if slots rather than the thread are scarce. */
const MIN_COST_MS = 0.01;
const SLOT_COST_MS = 1;

export const EXPIRED: Failure = {
  code: 'DEADLINE_EXCEEDED',
  message: 'Its time ran out while it waited in the queue.',
  executed: 'no',
};

const TOO_SLOW: Failure = {
  code: 'OVERLOADED',
  message: 'The server has more calls than it can answer in time.',
  executed: 'no',
};

/** Decides when each admitted call starts, and which to shed. */
export class Scheduler {
  readonly adaptive: boolean;
  readonly maxConcurrency: number;
  /** The calls whose handlers have returned a promise that has not settled. */
  readonly pending = new CallQueue<Candidate>();
  /** Admitted calls that wait for something else, such as a quota. */
  held = 0;
  readonly #capacity: number;
  readonly #full: Failure;
  readonly #clock: Clock;
  readonly #queue: FairQueue;
  readonly #slice: ThreadSlice;
  /** Calls whose turn came while their caller was behind with reading. They take nobody's place. */
  readonly #stalled = new Map<Origin, Set<Candidate>>();
  #running = 0;
  #arrivals = 0;
  #pumpIsDue = false;
  #sweepIsDue = false;
  /** A moving average of the time between two reads of a socket, while calls wait. */
  #turnMs = 0;
  #onIdle: (() => void) | undefined;

  constructor({ maxConcurrency, maxQueue }: SchedulerLimits, clock: Clock) {
    this.adaptive = maxConcurrency === undefined && maxQueue === undefined;
    this.maxConcurrency = maxConcurrency ?? DEFAULT_CONCURRENCY;
    const queue = maxQueue ?? (this.adaptive ? ADAPTIVE_QUEUE : DEFAULT_QUEUE);
    this.#capacity = this.maxConcurrency + queue;
    const message = `The server is full: ${this.maxConcurrency} calls run and ${queue} wait.`;
    this.#full = { code: 'OVERLOADED', message, executed: 'no' };
    this.#clock = clock;
    this.#slice = new ThreadSlice(clock);
    this.#queue = new FairQueue(this.adaptive);
  }

  get load(): number {
    return this.#running + this.#queue.size + this.held;
  }

  /** The load, and the calls that wait for their caller to read. */
  get unfinished(): number {
    return [...this.#stalled.values()].reduce((sum, { size }) => sum + size, this.load);
  }

  /** Why a new call gets no place. It is asked before the call costs a quota or its decoding. */
  refusal(call: Candidate): Failure | undefined {
    const queue = this.#queue;
    const full = this.load >= this.#capacity;
    if (queue.size === 0) return full ? this.#full : undefined;
    const flow = queue.flowOf(call);
    const now = this.#clock.now();
    if (flow.refuses(call, this.#turnMs, now)) {
      this.#shed(flow, call, now);
      return TOO_SLOW;
    }
    if (!full) return undefined;
    const longest = queue.longest()!.calls;
    if (longest.size <= flow.calls.size + 1) return this.#full;
    this.#drop(longest.first!, this.#full);
    return undefined;
  }

  submit(call: Candidate): void {
    const now = this.#clock.now();
    const { method } = call;
    const room = this.#running < this.maxConcurrency && method.running < method.limit;
    if (room && this.#queue.size === 0 && !this.#isHeld(call, now) && this.#threadIsFree(now)) {
      return now < call.deadline ? this.#start(call, now) : call.fail(EXPIRED);
    }
    call.ticket = { flow: this.#queue.flowOf(call), order: this.#arrivals++, since: now, depth: 0 };
    this.#queue.add(call, now);
    this.#pumpSoon();
  }

  /** Takes out a waiting call whose caller has given up. */
  withdraw(call: Candidate, timedOut: boolean): void {
    const stalled = this.#stalled.get(call.responder);
    if (stalled?.delete(call) && stalled.size === 0) this.#stalled.delete(call.responder);
    if (this.#queue.delete(call) && timedOut) {
      this.#shed(call.ticket!.flow, call, this.#clock.now());
    }
    this.#pumpSoon();
  }

  /** The caller at `origin` has caught up with reading. */
  resume(origin: Origin): void {
    const stalled = this.#stalled.get(origin);
    if (stalled === undefined) return;
    this.#stalled.delete(origin);
    const queue = this.#queue;
    const now = this.#clock.now();
    for (const call of stalled) call.ticket!.since = now;
    // They came first, and a caller that pipelines counts on its calls starting in order.
    const flows = new Set([...stalled].map((call) => call.ticket!.flow));
    const later = [...flows].flatMap((flow) => flow.calls.list());
    for (const call of later) queue.delete(call);
    for (const call of [...stalled, ...later]) queue.add(call, now);
    this.#pumpSoon();
  }

  /** A handler has ended. */
  release(call: Candidate): void {
    this.#running--;
    if (this.pending.delete(call)) {
      const { flow, since, depth } = call.ticket!;
      const now = this.#clock.now();
      this.#slice.settled(call.method, since, now);
      flow.ended(call, now - since, now);
      call.method.end(since, depth, now, this.adaptive ? flow : undefined);
    }
    if (this.#queue.size > 0 || this.#onIdle !== undefined) this.#pumpSoon();
  }

  /** Resolves when no call runs or waits. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      this.#pumpSoon();
    });
  }

  /** Ends a hold. */
  unhold(): void {
    this.held--;
    if (this.#onIdle !== undefined) this.#pumpSoon();
  }

  /** Whether this turn of the event loop has time left, however many sockets it has read. */
  #threadIsFree(now: number): boolean {
    const usedMs = this.#slice.usedMs(now);
    if (usedMs < WATCH_TURN_MS) return true;
    if (this.#pumpIsDue) return usedMs < SLICE_MS;
    this.#slice.begin(now);
    this.#pumpSoon();
    return true;
  }

  /** A handler that ends at once costs no ticket, no look-up and no second read of the clock. */
  #start(call: Candidate, now: number): void {
    this.#running++;
    call.run();
    if (call.state !== 'running') return;
    const flow = call.ticket?.flow ?? this.#queue.flowOf(call);
    call.ticket = { flow, order: 0, since: now, depth: call.method.begin(now) };
    this.#slice.deferred(call.method);
    flow.running++;
    this.pending.add(call);
  }

  readonly #mayStart = (flow: Flow): boolean => {
    const { method } = flow.calls.first!;
    const reserve = this.adaptive && flow.running < FEW_SLOTS ? RESERVED_SLOTS : 0;
    return method.running < method.limit && this.#running < this.maxConcurrency + reserve;
  };

  readonly #isHeld = ({ method, receivedAt, deadline }: Candidate, now: number): boolean =>
    method.running >= method.slowStart.window &&
    this.adaptive &&
    method.slowStart.holds(now - receivedAt, deadline - receivedAt, now);

  #shed(flow: Flow, call: Candidate, now: number): void {
    for (const hopeless of flow.shed(call, this.#turnMs, now)) this.#drop(hopeless, TOO_SLOW);
  }

  #drop(call: Candidate, failure: Failure): void {
    if (this.#queue.delete(call)) call.fail(failure);
  }

  #dropIfLate(call: Candidate, now: number): boolean {
    const { flow } = call.ticket!;
    if (!flow.tooLate(call, this.#turnMs, now)) return false;
    this.#drop(call, now >= call.deadline ? EXPIRED : TOO_SLOW);
    this.#shed(flow, call, now);
    return true;
  }

  #stall(call: Candidate): void {
    const stalled = this.#stalled.get(call.responder) ?? new Set();
    this.#stalled.set(call.responder, stalled.add(call));
  }

  #pumpSoon(): void {
    if (this.#pumpIsDue) return;
    this.#pumpIsDue = true;
    this.#clock.nextTurn(this.#pump);
  }

  readonly #pump = (): void => {
    const queue = this.#queue;
    const began = this.#clock.now();
    for (const { calls } of queue.active) {
      while (calls.first !== undefined && this.#dropIfLate(calls.first, began));
      calls.first?.method.widenIfStuck(calls.first.deadline - began, began);
    }
    if (queue.size > 0) this.#slice.begin(began);
    let now = began;
    let call: Candidate | undefined;
    while (
      (call = queue.next(this.#mayStart, this.#isHeld, now)) !== undefined &&
      this.#slice.usedMs(now) < SLICE_MS
    ) {
      if (!this.#dropIfLate(call, now)) now = this.#takeTurn(call, now);
    }
    this.#pumpIsDue = false;
    if (now > began) this.#clock.nextTurn(() => this.#turnEnded(began));
    if (call !== undefined) this.#pumpSoon();
    else if (queue.size > 0) this.#sweepLater();
    else if (this.load === 0 && this.#stalled.size === 0) this.#onIdle?.();
  };

  /** Returns the time afterwards. */
  #takeTurn(call: Candidate, now: number): number {
    const { method } = call;
    const { flow } = call.ticket!;
    this.#queue.delete(call);
    if (call.stalled) {
      this.#stall(call);
      return now;
    }
    flow.started(call, now);
    this.#start(call, now);
    const tookMs = this.#clock.now() - now;
    if (call.state === 'ended') method.took(tookMs);
    const costMs =
      method.limit === Infinity ? Math.max(tookMs + method.deferredMs, MIN_COST_MS) : SLOT_COST_MS;
    this.#queue.charge(flow, costMs);
    return now + tookMs;
  }

  #turnEnded(began: number): void {
    this.#turnMs += (this.#clock.now() - began - this.#turnMs) / 8;
  }

  #sweepLater(): void {
    if (this.#sweepIsDue) return;
    this.#sweepIsDue = true;
    this.#clock.after(SWEEP_MS, () => {
      this.#sweepIsDue = false;
      this.#pumpSoon();
    });
  }
}
