import type { Metadata } from '#interface';
import { LARGE_BYTES, recycleBuffer, type Failure, type QueuePlace } from '#wire';
import type { Endpoint } from '../fleet/endpoint.js';
import type { MethodPlan } from './method-plan.js';
import type { RequestHeaders } from './request-headers.js';

/** The signature of every layer. A call's outcome comes back through the call's own methods. */
export type Send = (call: PendingCall) => void;

/** The queue or connection that has a call now, and must let go of it when it is given up. */
export interface Holder {
  withdraw(call: PendingCall, failure: Failure): void;
}

/** The layers above an attempt, which one client shares among all its calls. */
export interface CallOwner {
  /** Sends the call again after a failed attempt, if that is allowed. Returns whether it did. */
  retry(call: PendingCall, failure: Failure): boolean;
  /** The call is over. With a failure, returns the error that the caller gets. */
  finish(call: PendingCall, failure: Failure | undefined, now: number): Error | undefined;
}

const NO_BODY = Buffer.alloc(0);

/**
 * One call, from its start to its outcome. It carries the state of every layer, so that a call
 * costs this object and one promise.
 */
export class PendingCall {
  readonly plan: MethodPlan;
  readonly seqId: number;
  /** On the clock of `performance.now()`, as is `deadline`. */
  readonly startedAt: number;
  readonly deadline: number;
  readonly timeoutMs: number;
  hashKey: string | undefined = undefined;
  /** The user's metadata, and a parent's trace id. */
  metadata: Metadata | undefined = undefined;
  signals: readonly AbortSignal[] | undefined = undefined;

  /** The arguments, encoded once: a later attempt sends them as they were at the call. */
  body: Buffer = NO_BODY;
  bodyStart = 0;
  bodyEnd = 0;
  /** The call itself, until it ends, and each write that sends the body from where it is. */
  bodyUsers = 1;

  /** The current attempt, or the last one. */
  endpoint: Endpoint | undefined = undefined;
  headers: RequestHeaders | undefined = undefined;
  holder: Holder | undefined = undefined;
  attemptStartedAt: number;
  /** Whether time has passed since the start, so that less than `timeoutMs` is left. */
  delayed = false;
  written = false;
  /** The links of a channel's queue, and of a connection's table. */
  place: QueuePlace<PendingCall> | undefined = undefined;
  nextInBucket: PendingCall | undefined = undefined;

  /** Earlier attempts. */
  tried: Endpoint[] | undefined = undefined;
  retries = 0;
  mayHaveRun = false;

  /** Its neighbours among the client's calls in flight. */
  previous: PendingCall | undefined = undefined;
  next: PendingCall | undefined = undefined;

  readonly promise: Promise<unknown>;
  readonly #owner: CallOwner;
  #resolve!: (value: unknown) => void;
  #reject!: (error: unknown) => void;

  constructor(owner: CallOwner, plan: MethodPlan, seqId: number, now: number, timeoutMs: number) {
    this.#owner = owner;
    this.plan = plan;
    this.seqId = seqId;
    this.startedAt = now;
    this.attemptStartedAt = now;
    this.deadline = now + timeoutMs;
    this.timeoutMs = timeoutMs;
    this.promise = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  /** The method's name, for balancers. */
  get method(): string {
    return this.plan.schema.name;
  }

  succeed(value: unknown, now: number): void {
    this.#answered(now);
    this.#resolve(value);
  }

  /** Ends the call with an exception that its IDL declares, which is an answer, not a failure. */
  throwDeclared(error: unknown, now: number): void {
    this.#answered(now);
    this.#reject(error);
  }

  /** The holder has let go of the call. It is sent again if that is allowed, and fails if not. */
  failAttempt(failure: Failure): void {
    this.#endAttempt(failure);
    if (!this.#owner.retry(this, failure)) this.fail(failure);
  }

  /** The caller gives up: the deadline passed, it cancelled, or the client closed. */
  abandon(code: Failure['code'], message: string, cause?: unknown): void {
    const failure: Failure = { code, message, cause, executed: this.written ? 'maybe' : 'no' };
    const holder = this.holder;
    this.#endAttempt(failure);
    holder?.withdraw(this, failure);
    this.fail(failure);
  }

  /** Ends a call that nothing holds. */
  fail(failure: Failure): void {
    const unsure = this.mayHaveRun && failure.executed === 'no';
    const final: Failure = unsure ? { ...failure, executed: 'maybe' } : failure;
    this.#reject(this.#owner.finish(this, final, performance.now()));
  }

  /** A large body has its buffer to itself, which its last user gives back. */
  releaseBody(): void {
    if (--this.bodyUsers === 0 && this.bodyEnd - this.bodyStart >= LARGE_BYTES) {
      recycleBuffer(this.body);
    }
  }

  #answered(now: number): void {
    this.holder = undefined;
    this.endpoint!.attemptAnswered(this, now);
    this.#owner.finish(this, undefined, now);
  }

  #endAttempt(failure: Failure): void {
    this.holder = undefined;
    this.endpoint?.attemptFailed(this, failure);
  }
}
