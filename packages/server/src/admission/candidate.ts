import type { Peer } from '#interface';
import type { Failure, QueuePlace } from '#wire';
import type { Flow } from './flow.js';
import type { MethodLoad } from './method-load.js';
import type { RequestHeaders } from './request-headers.js';

/** Where a call came from. The calls of one connection share one. */
export interface Origin {
  readonly peer: Peer;
}

/** What the scheduler notes of a call that waits, or whose handler has returned a promise. */
export interface Ticket {
  readonly flow: Flow;
  /** Its number in the order of arrival. */
  readonly order: number;
  /** When it began to wait, and then when it began to run. */
  since: number;
  /** The calls of its method that ran when it began, itself included. 0 while it waits. */
  depth: number;
}

/** All that admission knows of a call. Times are on the clock of `performance.now()`. */
export interface Candidate {
  readonly responder: Origin;
  readonly headers: RequestHeaders;
  readonly method: MethodLoad;
  readonly oneway: boolean;
  readonly receivedAt: number;
  /** `Infinity` if there is none. */
  readonly deadline: number;
  /** What its request counts for in the memory budget. */
  readonly heldBytes: number;
  readonly state: 'waiting' | 'running' | 'ended';
  /** Why the caller no longer waits, if it has said so. */
  readonly abandoned: string | undefined;
  /** Whether its reply would only pile up, since the caller is behind with reading. */
  readonly stalled: boolean;
  place: QueuePlace<Candidate> | undefined;
  ticket: Ticket | undefined;
  run(): void;
  /** Ends a call that has not run. */
  fail(failure: Failure): void;
}
