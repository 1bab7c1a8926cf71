import { randomBytes } from 'node:crypto';
import type { ErrorCode } from '#interface';
import { errorText } from '#support';
import { EXTENSIONS_VERSION, Header, type Failure } from '#wire';
import type { ConsumerRules } from '#governance';
import type { Holder, PendingCall } from '../call/pending-call.js';
import { RequestHeaders } from '../call/request-headers.js';
import type { ClientSettings } from '../options.js';
import type { Endpoint } from './endpoint.js';
import { Fleet, type FleetListener } from './fleet.js';
import { noInstances } from './no-instances.js';
import { Member, Rotation } from './rotation.js';

/** A call that finds no healthy instance tries ejected ones, up to this many attempts in all. */
const LAST_RESORT_ATTEMPTS = 3;

/** The balancer's layer: it gives each attempt an instance, under the policy of that moment. */
export class Router implements Holder, FleetListener {
  readonly fleet: Fleet;
  readonly callerId = randomBytes(12).toString('hex');
  /** Where instances are listed, for messages. */
  source = '';
  rules: ConsumerRules = { instances: {} };
  headers: RequestHeaders;
  readonly #settings: ClientSettings;
  #rotation: Rotation | undefined;
  /** Calls that wait for an instance. */
  readonly #parked = new Set<PendingCall>();

  constructor(settings: ClientSettings) {
    this.#settings = settings;
    this.fleet = new Fleet(settings, this);
    this.headers = this.#buildHeaders();
  }

  setRules(rules: ConsumerRules): void {
    this.rules = rules;
    this.headers = this.#buildHeaders();
    this.onChange();
  }

  send(call: PendingCall): void {
    let endpoint: Endpoint | undefined;
    try {
      endpoint = this.#choose(call);
    } catch (cause) {
      const message = `The balancer failed: ${errorText(cause)}`;
      return call.fail({ code: 'INTERNAL', message, executed: 'no', cause });
    }
    if (endpoint === undefined) return this.#park(call);
    // Taken with the pick, so that the range that travels is the one that chose the instance.
    call.headers = this.headers;
    endpoint.send(call);
  }

  /** Whether a healthy instance is left that the call has not tried. */
  hasAlternative(call: PendingCall): boolean {
    return this.#current(call).active.some(
      ({ endpoint }) =>
        endpoint.state === 'active' &&
        endpoint !== call.endpoint &&
        !call.tried?.includes(endpoint),
    );
  }

  /** Whether `send` would do better for a call than to fail it, after an attempt got `code`. */
  canRoute(call: PendingCall, code: ErrorCode): boolean {
    const rotation = this.#current(call);
    if (untried(rotation.active, call) !== undefined) return true;
    if (code === 'OVERLOADED') return false;
    if (this.#settings.waitForInstances) return rotation.active.length === 0;
    return this.#lastResort(rotation, call) !== undefined;
  }

  withdraw(call: PendingCall): void {
    this.#parked.delete(call);
  }

  onChange(): void {
    this.#rotation = undefined;
    // Later, since a change is announced from within the handling of other calls.
    if (this.#parked.size > 0) queueMicrotask(() => this.#wake());
  }

  /** Fails the calls that wait for an instance. */
  stopWaiting(): void {
    for (const call of this.#parked) call.abandon('CLOSED', 'The client was closed.');
  }

  #current(call: PendingCall): Rotation {
    if (this.#rotation === undefined || call.attemptStartedAt >= this.#rotation.validUntil) {
      this.#rotation = new Rotation(this.fleet.endpoints, this.#settings, this.rules);
    }
    return this.#rotation;
  }

  #choose(call: PendingCall): Endpoint | undefined {
    const rotation = this.#current(call);
    const member = rotation.pick?.(call);
    if (rotation.pick !== undefined && !(member instanceof Member)) {
      throw new TypeError('it must return one of the candidates that it was given.');
    }
    const picked = (member as Member | undefined)?.endpoint;
    if (picked?.state === 'active' && !call.tried?.includes(picked)) return picked;
    return untried(rotation.active, call) ?? this.#lastResort(rotation, call);
  }

  #lastResort(rotation: Rotation, call: PendingCall): Endpoint | undefined {
    if (this.#settings.waitForInstances) return undefined;
    return (call.tried?.length ?? 0) < LAST_RESORT_ATTEMPTS
      ? untried(rotation.ejected, call)
      : undefined;
  }

  #park(call: PendingCall): void {
    const { waitForInstances, pool } = this.#settings;
    call.endpoint = undefined;
    if (waitForInstances && this.#parked.size < pool.maxWaiting) {
      call.holder = this;
      this.#parked.add(call);
      return;
    }
    const failure: Failure = noInstances(
      this.fleet.endpoints,
      this.#settings,
      this.rules,
      this.source,
    );
    call.fail(failure);
  }

  #wake(): void {
    const now = performance.now();
    for (const call of [...this.#parked]) {
      if (!this.#parked.delete(call)) continue;
      call.tried = undefined;
      call.delayed = true;
      call.attemptStartedAt = now;
      this.send(call);
    }
  }

  #buildHeaders(): RequestHeaders {
    const { protocol, app, secretKey, version } = this.#settings;
    return new RequestHeaders(protocol, {
      [Header.version]: String(EXTENSIONS_VERSION),
      [Header.caller]: this.callerId,
      [Header.app]: app,
      [Header.key]: this.rules.secretKey ?? secretKey,
      [Header.range]: this.rules.version ?? version,
    });
  }
}

/** The first from a random place on, which as a rule is the one at that place. */
function untried(members: readonly Member[], call: PendingCall): Endpoint | undefined {
  const offset = Math.floor(Math.random() * members.length);
  for (let i = 0; i < members.length; i++) {
    const { endpoint } = members[(offset + i) % members.length]!;
    if (endpoint.state !== 'gone' && !call.tried?.includes(endpoint)) return endpoint;
  }
  return undefined;
}
