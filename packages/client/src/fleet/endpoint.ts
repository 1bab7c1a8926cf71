import { Backoff, formatHostPort } from '#support';
import type { Failure } from '#wire';
import type { Instance } from '#discovery';
import { PeakEwma } from '../balancers/peak-ewma.js';
import type { PendingCall } from '../call/pending-call.js';
import { Channel, type ChannelListener } from '../connection/channel.js';
import type { Target } from '../connection/connection.js';
import { dialectFor } from '../connection/dialect.js';
import type { Heartbeat } from '../connection/heartbeat.js';
import { probe } from '../connection/probe.js';
import type { ClientSettings } from '../options.js';

/**
 * Only an `'active'` instance gets calls while there is one. The next four are probed until they
 * return: `'doubted'` owes a pong after a timeout, and `'failing'` answers, but with errors or too late.
 */
export type EndpointState = 'active' | 'doubted' | 'failing' | 'unreachable' | 'draining' | 'gone';

export interface EndpointOwner {
  readonly settings: ClientSettings;
  readonly heartbeat: Heartbeat;
  onStateChange(endpoint: Endpoint, previous: EndpointState, why: string): void;
  /** Whether the fleet can spare one more instance that answers. */
  canSpare(): boolean;
  hasAlternative(call: PendingCall): boolean;
}

const FAILURES_TO_EJECT = 5;

/** One instance as a client knows it: its health, its load, and its channel. */
export class Endpoint implements ChannelListener {
  state: EndpointState = 'active';
  instance: Instance;
  readonly address: string;
  /** When it started, or else when it was first seen, on the scale of `Date.now()`. */
  readonly startedAt: number;
  inFlight = 0;
  readonly latency = new PeakEwma();

  readonly #owner: EndpointOwner;
  readonly #target: Target;
  #channel: Channel | undefined;
  #failures = 0;
  #probing: { readonly timer: NodeJS.Timeout; readonly stop: AbortController } | undefined;
  readonly #reconnectDelay = new Backoff(100, 2000);
  /** Longer each time, since a probe cannot tell whether calls will work. */
  readonly #failingDelay = new Backoff(2000, 30_000);

  constructor(instance: Instance, owner: EndpointOwner) {
    const { settings } = owner;
    this.instance = instance;
    this.address = formatHostPort(instance);
    this.startedAt = instance.startedAt ?? Date.now();
    this.#owner = owner;
    this.#target = { instance, settings, dialect: dialectFor(instance, settings) };
  }

  /** Whether it proves who it is on each connection, and says so before it leaves. */
  get greets(): boolean {
    return this.#target.dialect.greets;
  }

  send(call: PendingCall): void {
    this.inFlight++;
    call.endpoint = this;
    if (this.instance.tls === true && !this.#target.settings.tls) {
      const message = 'The instance needs TLS. Give the client the option "tls".';
      return call.failAttempt({ code: 'UNAVAILABLE', message, executed: 'no' });
    }
    (this.#channel ??= new Channel(this.#target, this.#owner.heartbeat, this)).send(call);
  }

  attemptAnswered(call: PendingCall, now: number): void {
    this.inFlight--;
    if (call.plan.oneway) return;
    this.latency.observe(now - call.attemptStartedAt, now);
    this.#failures = 0;
    this.#failingDelay.reset();
  }

  attemptFailed(call: PendingCall, { code, executed }: Failure): void {
    this.inFlight--;
    // Without THeader, this refusal is how one of our servers says that it drains.
    if (call.written && code === 'UNAVAILABLE' && executed === 'no')
      return this.#channel!.onDrain();
    const fault = code === 'INTERNAL' || code === 'UNAVAILABLE' || code === 'DEADLINE_EXCEEDED';
    if (!call.written || !(fault || code === 'OVERLOADED')) return;
    // Failing fast must not look like being fast.
    const now = performance.now();
    const penaltyMs = Math.min(call.timeoutMs, 2 * this.latency.at(now));
    this.latency.observe(Math.max(now - call.attemptStartedAt, penaltyMs), now);
    if (!fault || ++this.#failures < FAILURES_TO_EJECT) return;
    if (this.state === 'active' && this.#owner.canSpare()) {
      this.#enter('failing', `${this.#failures} calls in a row failed, the last with ${code}.`);
    }
  }

  /** Pings an instance that the registry no longer vouches for. */
  async verify(stop: AbortSignal): Promise<void> {
    const open = [...(this.#channel?.connections ?? [])].filter(({ shared }) => shared);
    for (const { liveness } of open) liveness.ping();
    if (open.length > 0) return;
    const result = await probe(this.#target, stop);
    if (result !== 'serving' && !stop.aborted) this.#enter(result, 'It did not answer a ping.');
  }

  /** Sends nothing more. Calls in flight end as they would have, and then the connections close. */
  retire(): void {
    this.state = 'gone';
    this.#stopProbing();
    this.#channel?.close('The instance has left.');
  }

  onDoubt(why: string): void {
    if (this.state === 'active') this.#enter('doubted', why);
  }

  onUnreachable(why: string): void {
    if (this.state === 'active' || this.state === 'doubted') this.#enter('unreachable', why);
  }

  onHeard(): void {
    if (this.state !== 'unreachable' && this.state !== 'doubted') return;
    this.#enter('active', 'It answers again.');
  }

  onDrain(): void {
    this.#enter('draining', 'It asked for no more calls.');
  }

  hasAlternative(call: PendingCall): boolean {
    return this.#owner.hasAlternative(call);
  }

  #enter(state: EndpointState, why: string): void {
    if (this.state === state || this.state === 'gone') return;
    const previous = this.state;
    this.state = state;
    this.#stopProbing();
    if (state === 'active') this.#reconnectDelay.reset();
    else this.#probeAfter(state === 'failing' ? this.#failingDelay : this.#reconnectDelay);
    this.#owner.onStateChange(this, previous, why);
  }

  #probeAfter(delay: Backoff): void {
    const stop = new AbortController();
    const run = async (): Promise<void> => {
      const result = await probe(this.#target, stop.signal);
      if (stop.signal.aborted) return;
      if (result === 'serving') this.#enter('active', 'It answers a probe.');
      else if (result === this.state) this.#probeAfter(this.#reconnectDelay);
      else this.#enter(result, 'A probe found it so.');
    };
    this.#probing = { stop, timer: setTimeout(() => void run(), delay.next()).unref() };
  }

  #stopProbing(): void {
    clearTimeout(this.#probing?.timer);
    this.#probing?.stop.abort();
    this.#probing = undefined;
  }
}
