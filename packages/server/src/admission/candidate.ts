import type { Peer } from '#interface';
import type { Failure, QueuePlace } from '#wire';
import type { RequestHeaders } from './request-headers.js';

/** Where a call came from. The calls of one connection share one. */
export interface Origin {
  readonly peer: Peer;
}

/** All that admission knows of a call. Times are on the clock of `performance.now()`. */
export interface Candidate {
  readonly responder: Origin;
  readonly headers: RequestHeaders;
  readonly receivedAt: number;
  /** `Infinity` if there is none. */
  readonly deadline: number;
  /** Whether its reply would only pile up, since the caller is behind with reading. */
  readonly stalled: boolean;
  place: QueuePlace<Candidate> | undefined;
  run(): void;
  /** Ends a call that has not run. */
  fail(failure: Failure): void;
}
