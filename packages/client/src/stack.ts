import { randomInt } from 'node:crypto';
import { chainInterceptors, RpcError, type Call, type Invoke } from '#interface';
import { within } from '#support';
import { Header, isSampled, traceIdIn, type Failure } from '#wire';
import { Reporter } from '#monitoring';
import { metadataProblem, type CallOptions } from './call/call-options.js';
import { cancel, followSignal, leaveSignal, signalsOf } from './call/cancellation.js';
import { Deadlines } from './call/deadlines.js';
import { encodeArguments } from './call/encode-arguments.js';
import type { MethodPlan } from './call/method-plan.js';
import { PendingCall, type CallOwner } from './call/pending-call.js';
import { RetryBudget } from './call/retry-budget.js';
import { retry } from './call/retry.js';
import { startDiscovery } from './fleet/discovery.js';
import { Router } from './fleet/router.js';
import type { ClientSettings } from './options.js';

/** Carries a call's method and view through the interceptors, also when one copies the call. */
const ORIGIN = Symbol('origin');

interface InterceptedCall extends Call {
  readonly [ORIGIN]?: readonly [MethodPlan, CallOptions | undefined];
}

/**
 * One client's layers, in order:
 *
 * 1. Interceptors see a call once, whatever its retries, and may still change its arguments.
 * 2. The arguments are encoded, so that a bad value fails before any instance is involved.
 * 3. The deadline and the signals cover all attempts together.
 * 4. Retry sits above the balancer, so that each attempt gets a new pick.
 * 5. The router picks an instance, whose channel picks a connection from its pool.
 */
export class Stack implements CallOwner {
  readonly settings: ClientSettings;
  readonly router: Router;
  /** Starts anywhere, so that trace ids differ and a relayed error is not taken for this call's. */
  lastSeqId = randomInt(2 ** 30);
  readonly #deadlines = new Deadlines();
  readonly #budget = new RetryBudget();
  readonly #reporter: Reporter;
  readonly #intercept: Invoke<InterceptedCall> | undefined;
  #stopDiscovery: (() => Promise<void>) | undefined;
  #closing: Promise<void> | undefined;

  constructor(settings: ClientSettings) {
    const { group, app, logger, interceptors } = settings;
    this.settings = settings;
    this.router = new Router(settings);
    const identity = { side: 'client', group, app, instance: this.router.callerId } as const;
    this.#reporter = new Reporter(identity, logger);
    if (interceptors.length > 0) {
      this.#intercept = chainInterceptors(interceptors, (call) => this.#afterInterceptors(call));
    }
  }

  async start(): Promise<void> {
    this.#stopDiscovery = await startDiscovery(this.settings, this.router, this.#reporter);
  }

  call(plan: MethodPlan, args: unknown[], options: CallOptions | undefined): Promise<unknown> {
    if (this.#intercept === undefined) return this.#send(plan, args, options);
    const call: InterceptedCall = {
      service: this.settings.name,
      method: plan.schema.name,
      args,
      metadata: { ...options?.metadata },
      [ORIGIN]: [plan, options],
    };
    return new Promise((resolve) => resolve(this.#intercept!(call)));
  }

  retry(call: PendingCall, failure: Failure): boolean {
    return retry(call, failure, this.router, this.#budget);
  }

  finish(call: PendingCall, failure: Failure | undefined, now: number): Error | undefined {
    this.#deadlines.remove(call);
    call.releaseBody();
    if (call.signals !== undefined) for (const signal of call.signals) leaveSignal(call, signal);
    if (this.#reporter.active) this.#report(call, failure, now);
    if (failure === undefined) return undefined;
    const { code, message, executed, cause } = failure;
    const { name: service } = this.settings;
    const { method } = call;
    const instance = call.endpoint?.address;
    const where = `${service}.${method}${instance === undefined ? '' : ` at ${instance}`}`;
    const details = { service, method, instance, executed, cause };
    return new RpcError(code, `${where}: ${message}`, details);
  }

  /** Refuses new calls, gives those in flight `timeoutMs` to end, and lets go of everything. */
  close(timeoutMs: number): Promise<void> {
    return (this.#closing ??= (async () => {
      this.router.stopWaiting();
      await within(timeoutMs, this.#deadlines.emptied());
      this.#deadlines.close();
      await this.#stopDiscovery?.();
      this.router.fleet.close();
      await this.#reporter.close();
    })());
  }

  #afterInterceptors({ args, metadata, [ORIGIN]: origin }: InterceptedCall): Promise<unknown> {
    const problem =
      origin === undefined
        ? 'pass on the call that it got, or a copy made with { ...call }'
        : metadataProblem(metadata);
    if (problem !== undefined) {
      return Promise.reject(new TypeError(`An interceptor changed a call wrongly: ${problem}.`));
    }
    const [plan, options] = origin!;
    const changed = Object.keys(metadata).length > 0 ? { ...metadata } : undefined;
    return this.#send(plan, args, { ...options, metadata: changed });
  }

  #send(plan: MethodPlan, args: unknown[], options: CallOptions | undefined): Promise<unknown> {
    const { settings, router } = this;
    let timeoutMs = options?.timeoutMs ?? router.rules.timeoutMs ?? settings.timeoutMs;
    const inherited = options?.parent?.deadline;
    if (inherited !== undefined) timeoutMs = Math.min(timeoutMs, inherited - Date.now());
    // 0 is left out: servers use it to answer a request that they could not read.
    const seqId = (this.lastSeqId = (this.lastSeqId % 0x7fffffff) + 1);
    const call = new PendingCall(this, plan, seqId, performance.now(), timeoutMs);

    const failure =
      this.#closing === undefined
        ? encodeArguments(call, args, settings.limits)
        : ({ code: 'CLOSED', message: 'The client is closed.', executed: 'no' } as const);
    if (failure !== undefined) {
      call.fail(failure);
    } else if (options === undefined || this.#applyOptions(call, options)) {
      this.#deadlines.add(call);
      this.#budget.deposit();
      router.send(call);
    }
    return call.promise;
  }

  /** Returns false if the caller has given up already, which ends the call. */
  #applyOptions(call: PendingCall, { hashKey, metadata, signal, parent }: CallOptions): boolean {
    call.hashKey = hashKey?.toString();
    call.metadata = parent?.traceId ? { ...metadata, [Header.trace]: parent.traceId } : metadata;
    const signals = signalsOf(signal, parent);
    if (signals === undefined) return true;
    const aborted = signals.find((each) => each.aborted);
    if (aborted !== undefined) {
      cancel(call, aborted);
    } else if (call.timeoutMs <= 0) {
      call.abandon('DEADLINE_EXCEEDED', 'The deadline of its parent has passed.');
    } else {
      call.signals = signals;
      for (const each of signals) followSignal(call, each);
      return true;
    }
    return false;
  }

  #report(call: PendingCall, failure: Failure | undefined, now: number): void {
    const { name: service } = this.settings;
    const durationMs = now - call.startedAt;
    const meter = (call.plan.meter ??= this.#reporter.meter(service, call.method));
    meter.record(durationMs, failure?.code);
    if ((failure === undefined && !isSampled(call.seqId)) || !this.#reporter.wantsRecord()) return;
    const entries = { ...this.router.headers.entries, ...call.metadata };
    this.#reporter.record({
      traceId: traceIdIn(entries, call.seqId) ?? '',
      service,
      method: call.method,
      peer: call.endpoint?.address ?? '',
      peerApp: call.endpoint?.instance.app,
      startedAt: Date.now() - durationMs,
      durationMs,
      code: failure?.code,
      // The text of this one code can quote an argument.
      error: failure?.code === 'INVALID_DATA' ? undefined : failure?.message,
    });
  }
}
