import type { Invoke } from '#interface';
import { errorText, formatHostPort } from '#support';
import { isSampled, WireError, type Failure, type Reader } from '#wire';
import type { Reporter } from '#monitoring';
import { Scheduler } from '../admission/scheduler.js';
import type { ServerSettings } from '../config/options.js';
import type { IncomingCall } from './incoming-call.js';
import { interceptorChain, Routes, type RoutedCall } from './routes.js';

export const SHUTTING_DOWN: Failure = {
  code: 'UNAVAILABLE',
  message: 'The server is shutting down.',
  executed: 'no',
};

/**
 * Takes each request through admission to its handler. The key comes first and the quota last, so
 * that a call that is refused for anything else spends none. Only here is `executed: 'no'` said.
 */
export class Dispatcher {
  readonly settings: ServerSettings;
  readonly routes = new Routes();
  readonly scheduler: Scheduler;
  readonly intercept: Invoke<RoutedCall> | undefined;
  reporter: Reporter | undefined;
  refusing = false;

  constructor(settings: ServerSettings) {
    this.settings = settings;
    this.scheduler = new Scheduler(settings.maxConcurrency, settings.maxQueue);
    this.intercept = interceptorChain(settings.interceptors);
  }

  /** `reader` is at the call's arguments. */
  dispatch(call: IncomingCall, reader: Reader): void {
    const { scheduler } = this;
    const { gate } = call.route!;
    if (this.refusing) return call.fail(SHUTTING_DOWN);
    if (gate === undefined) {
      // The built-in service answers at once, so a full server still reports its health.
      if (this.#decode(call, reader)) call.run();
      return;
    }
    const refusal = gate.refusal(call) ?? (scheduler.full ? scheduler.overloaded : undefined);
    if (refusal !== undefined) return call.fail(refusal);
    const { quota } = gate;
    const granted = quota === undefined || quota.take(call.receivedAt);
    if (granted === false) return call.fail(gate.overQuota());
    if (!this.#decode(call, reader)) return;
    if (granted) return scheduler.submit(call);

    scheduler.held++;
    quota.ask!((answer) => {
      scheduler.unhold();
      if (call.state === 'ended') return;
      if (answer) scheduler.submit(call);
      else call.fail(gate.overQuota());
    });
  }

  /** The caller no longer waits for `call`. If it has not begun, it never will. */
  abandon(call: IncomingCall, code: 'CANCELLED' | 'DEADLINE_EXCEEDED'): void {
    if (call.state === 'ended') return;
    call.abandon(code);
    if (call.state === 'running') return;
    this.scheduler.withdraw(call);
    call.fail({ code, message: 'The caller gave up while it waited.', executed: 'no' });
  }

  ended(call: IncomingCall, ran: boolean, failure: Failure | undefined): void {
    if (call.route?.gate === undefined) return;
    if (ran) this.scheduler.release();
    if (this.reporter?.active) this.#report(this.reporter, call, failure);
  }

  #decode(call: IncomingCall, reader: Reader): boolean {
    try {
      call.args = call.route!.codec(call.dialect.protocol.name).readArgs(reader);
      return true;
    } catch (error) {
      const code = error instanceof WireError ? error.code : 'INVALID_DATA';
      const message = `The request does not fit the server's IDL: ${errorText(error)}`;
      call.fail({ code, message, executed: 'no' });
      return false;
    }
  }

  #report(reporter: Reporter, call: IncomingCall, failure: Failure | undefined): void {
    const route = call.route!;
    const { service, method } = route;
    const meter = (route.meter ??= reporter.meter(service, method));
    // Many of other stacks' clients send the same sequence id every time.
    const sampled = isSampled(call.headers.speaksExtensions ? call.seqId : Math.random() * 2 ** 30);
    reporter.report(meter, performance.now() - call.receivedAt, failure, sampled, () => ({
      traceId: call.traceId,
      service,
      method,
      peer: formatHostPort(call.responder.peer),
      peerApp: call.headers.app,
    }));
  }
}
