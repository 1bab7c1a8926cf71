import { CallQueue, type Failure } from '#wire';
import type { Candidate, Origin } from './candidate.js';

/**
 * After handlers have held the thread this long, the rest queue. Sockets are then still read, so
 * replies leave, pings are answered, and an overload of CPU is refused like any other.
 */
const SLICE_MS = 10;

const EXPIRED: Failure = {
  code: 'DEADLINE_EXCEEDED',
  message: 'Its time ran out while it waited in the queue.',
  executed: 'no',
};

/** Like a thread pool: so many calls run, so many more wait their turn. */
export class Scheduler {
  readonly overloaded: Failure;
  /** Admitted calls that wait for something else, such as a quota. */
  held = 0;
  #running = 0;
  #pumpIsDue = false;
  #onIdle: (() => void) | undefined;
  readonly #queue = new CallQueue<Candidate>();
  /** Calls whose turn came while their caller was behind with reading. They take nobody's place. */
  readonly #stalled = new Map<Origin, Set<Candidate>>();
  readonly #maxConcurrency: number;
  readonly #capacity: number;
  readonly #clock: () => number;

  constructor(maxConcurrency: number, maxQueue: number, clock = () => performance.now()) {
    this.#maxConcurrency = maxConcurrency;
    this.#capacity = maxConcurrency + maxQueue;
    this.#clock = clock;
    const message = `The server is full: ${maxConcurrency} calls run and ${maxQueue} wait.`;
    this.overloaded = { code: 'OVERLOADED', message, executed: 'no' };
  }

  get load(): number {
    return this.#running + this.#queue.size + this.held;
  }

  /** The load, and the calls that wait for their caller to read. */
  get unfinished(): number {
    return [...this.#stalled.values()].reduce((sum, { size }) => sum + size, this.load);
  }

  get full(): boolean {
    return this.load >= this.#capacity;
  }

  submit(call: Candidate): void {
    if (this.#queue.size === 0 && this.#running < this.#maxConcurrency) {
      const now = this.#clock();
      if (now - call.receivedAt < SLICE_MS) return this.#start(call, now);
    }
    this.#queue.add(call);
    this.#pumpSoon();
  }

  /** Returns whether the call was still waiting, and so will never run. */
  withdraw(call: Candidate): boolean {
    const stalled = this.#stalled.get(call.responder);
    const waited = this.#queue.delete(call) || stalled?.delete(call) === true;
    if (stalled?.size === 0) this.#stalled.delete(call.responder);
    if (waited) this.#pumpSoon();
    return waited;
  }

  /** The caller at `origin` has caught up with reading. */
  resume(origin: Origin): void {
    const stalled = this.#stalled.get(origin);
    if (stalled === undefined) return;
    this.#stalled.delete(origin);
    // They came first, and a caller that pipelines counts on its calls starting in order.
    const later = this.#queue.list();
    for (const call of later) this.#queue.delete(call);
    for (const call of [...stalled, ...later]) this.#queue.add(call);
    this.#pumpSoon();
  }

  /** A handler has ended. */
  release(): void {
    this.#running--;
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

  #start(call: Candidate, now: number): void {
    if (now >= call.deadline) return call.fail(EXPIRED);
    this.#running++;
    call.run();
  }

  #stall(call: Candidate): void {
    const stalled = this.#stalled.get(call.responder) ?? new Set();
    this.#stalled.set(call.responder, stalled.add(call));
  }

  #pumpSoon(): void {
    if (this.#pumpIsDue || this.#running >= this.#maxConcurrency) return;
    this.#pumpIsDue = true;
    setImmediate(() => this.#pump());
  }

  #pump(): void {
    const began = this.#clock();
    let now = began;
    for (let call = this.#queue.first; call !== undefined; call = this.#queue.first) {
      if (this.#running >= this.#maxConcurrency || now - began >= SLICE_MS) break;
      this.#queue.delete(call);
      if (call.stalled) this.#stall(call);
      else this.#start(call, now);
      now = this.#clock();
    }
    this.#pumpIsDue = false;
    if (this.#queue.size > 0) this.#pumpSoon();
    else if (this.load === 0 && this.#stalled.size === 0) this.#onIdle?.();
  }
}
