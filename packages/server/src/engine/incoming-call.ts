import { randomBytes } from 'node:crypto';
import { RpcError, type ErrorCode } from '#interface';
import { MAX_TIMER_MS } from '#support';
import { traceIdIn, type Failure, type MessageHead, type Protocol, type QueuePlace } from '#wire';
import { CallContext } from './call-context.js';
import type { Caller } from './caller.js';
import type { Connection } from './connection.js';
import { ROUTE, type Route } from './routes.js';

/** How a call ended. The value that goes with it is a result, what was thrown, or a `Failure`. */
export type Outcome = 'returned' | 'threw' | 'failed';

/** One request, from its arrival to its reply. */
export class IncomingCall {
  readonly connection: Connection;
  /** Absent for an unknown method, whose reply needs `name` all the same. */
  readonly route: Route | undefined;
  readonly name: Uint8Array;
  readonly caller: Caller;
  readonly protocol: Protocol;
  readonly seqId: number;
  readonly strict: boolean;
  readonly oneway: boolean;
  /** On the clock of `performance.now()`, as is `deadline`, which is `Infinity` if there is none. */
  readonly receivedAt: number;
  readonly deadline: number;
  args: unknown[] | undefined = undefined;
  state: 'waiting' | 'running' | 'ended' = 'waiting';
  /** Why the caller no longer waits. */
  abandoned: ErrorCode | undefined = undefined;
  /** Whether its connection lists it, as it does every call that outlives its own dispatch. */
  listed = false;
  /** The links of the scheduler's queue, and of its connection's table. */
  place: QueuePlace<IncomingCall> | undefined = undefined;
  nextInBucket: IncomingCall | undefined = undefined;
  /** A reply that waits for earlier ones. */
  heldReply: Buffer | undefined = undefined;
  #abort: AbortController | undefined = undefined;
  #timer: NodeJS.Timeout | undefined = undefined;
  #traceId: string | undefined = undefined;

  constructor(
    connection: Connection,
    route: Route | undefined,
    name: Uint8Array,
    head: MessageHead,
    oneway: boolean,
    protocol: Protocol,
  ) {
    this.connection = connection;
    this.route = route;
    this.name = name;
    this.caller = connection.caller;
    this.protocol = protocol;
    this.seqId = head.seqId;
    this.strict = head.strict;
    this.oneway = oneway;
    this.receivedAt = connection.readAt;
    // Nobody waits for a oneway call, so nobody gives up on it.
    this.deadline = oneway ? Infinity : this.receivedAt + this.caller.timeoutMs;
  }

  /** Whether its reply would only pile up, since the caller is behind with reading. */
  get stalled(): boolean {
    return !this.oneway && this.connection.congested;
  }

  get traceId(): string {
    return (this.#traceId ??=
      traceIdIn(this.caller.entries, this.seqId) ?? randomBytes(16).toString('hex'));
  }

  /** Made on first use, with its timer: a call whose handler does not ask has neither. */
  get signal(): AbortSignal {
    if (this.#abort === undefined) {
      this.#abort = new AbortController();
      const leftMs = this.deadline - performance.now();
      if (this.abandoned !== undefined || leftMs <= 0) this.abandon('DEADLINE_EXCEEDED');
      else if (leftMs <= MAX_TIMER_MS && this.state !== 'ended') {
        this.#timer = setTimeout(() => this.abandon('DEADLINE_EXCEEDED'), leftMs).unref();
      }
    }
    return this.#abort.signal;
  }

  /** The caller has given up. The first reason given stands. */
  abandon(code: ErrorCode): void {
    this.abandoned ??= code;
    if (this.#abort === undefined || this.#abort.signal.aborted) return;
    const why = this.abandoned === 'DEADLINE_EXCEEDED' ? 'its deadline passed' : 'it was cancelled';
    const { service, method } = this.route!;
    const message = `The caller of ${service}.${method} no longer waits: ${why}.`;
    this.#abort.abort(new RpcError(this.abandoned, message, { service, method }));
  }

  run(): void {
    this.state = 'running';
    let result: unknown;
    try {
      result = this.#invoke();
      if (typeof (result as PromiseLike<unknown> | undefined)?.then === 'function') {
        Promise.resolve(result).then(
          (value) => this.#end('returned', value),
          (error: unknown) => this.#end('threw', error),
        );
        return;
      }
    } catch (error) {
      return this.#end('threw', error);
    }
    this.#end('returned', result);
  }

  /** Ends a call that has not run. */
  fail(failure: Failure): void {
    this.#end('failed', failure);
  }

  #invoke(): unknown {
    const route = this.route!;
    const { handler, handlers, service, method } = route;
    const args = this.args!;
    this.args = undefined;
    const context = new CallContext(this);
    const { intercept } = this.connection.dispatcher;
    if (intercept !== undefined && route.gate !== undefined) {
      return intercept({
        service,
        method,
        args,
        metadata: context.metadata,
        context,
        [ROUTE]: route,
      });
    }
    // The usual counts are spelt out, since a spread costs more than a small handler does.
    if (args.length === 0) return handler.call(handlers, context);
    if (args.length === 1) return handler.call(handlers, args[0], context);
    if (args.length === 2) return handler.call(handlers, args[0], args[1], context);
    return handler.call(handlers, ...args, context);
  }

  #end(outcome: Outcome, value: unknown): void {
    const ran = this.state === 'running';
    this.state = 'ended';
    if (this.#timer !== undefined) clearTimeout(this.#timer);
    const failure = this.connection.respond(this, outcome, value);
    this.connection.dispatcher.ended(this, ran, failure);
  }
}
