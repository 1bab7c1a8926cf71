import { errorText } from '#support';
import { CallQueue } from '#wire';
import type { Holder, PendingCall } from '../call/pending-call.js';
import { ConnectionPool } from './connection-pool.js';
import type { Connection, ConnectionListener, Target } from './connection.js';
import type { Heartbeat } from './heartbeat.js';

export interface ChannelListener {
  /** It may be silent, or its handler may only be slow. A pong will tell. */
  onDoubt(why: string): void;
  /** No connection to the instance works. */
  onUnreachable(why: string): void;
  /** A silent connection answers again. */
  onHeard(): void;
  onDrain(): void;
  /** Whether the call has another instance to go to. */
  hasAlternative(call: PendingCall): boolean;
}

/** Ticks that calls wait for a first connection before they look for another instance. */
const PATIENCE_TICKS = 2;

/**
 * Gives one instance's calls to its connections. It keeps a connection borrowed for as long as
 * calls keep coming, so that the pool costs nothing for each call.
 */
export class Channel implements Holder, ConnectionListener {
  readonly #target: Target;
  readonly #heartbeat: Heartbeat;
  readonly #listener: ChannelListener;
  readonly #pool: ConnectionPool;
  readonly #waiting = new CallQueue<PendingCall>();
  #borrowed: Connection[] = [];
  #borrowing = 0;
  /** Whether one more shared connection could reach a worker that the others do not. */
  #missesWorker = false;
  #stalledTicks = 0;

  constructor(target: Target, heartbeat: Heartbeat, listener: ChannelListener) {
    this.#target = target;
    this.#heartbeat = heartbeat;
    this.#listener = listener;
    this.#pool = new ConnectionPool(target, this);
  }

  /** Every connection that is not closed. */
  get connections(): ReadonlySet<Connection> {
    return this.#pool.live;
  }

  send(call: PendingCall): void {
    const connection = this.#waiting.size === 0 ? this.#leastBusy() : undefined;
    if (connection === undefined) return this.#wait(call);
    if (this.#missesWorker && connection.calls.size > 0 && this.#borrowing === 0) this.#borrow();
    connection.send(call);
  }

  withdraw(call: PendingCall): void {
    this.#waiting.delete(call);
  }

  /** Moves the waiting calls on, and lets those in flight end. Nothing is sent afterwards. */
  close(why: string): void {
    this.#pool.close(why);
    this.#failWaiting(why);
  }

  tick(): void {
    for (const connection of this.#pool.live) {
      connection.tick();
      if (connection.liveness.state === 'silent') this.#tendSilent(connection);
    }
    for (const connection of this.#borrowed) {
      if (!connection.used && connection.canSend && connection.calls.size === 0) {
        this.#giveBack(connection);
      }
      connection.used = false;
    }
    const stalled = this.#waiting.size > 0 && !this.#answers();
    this.#stalledTicks = stalled ? this.#stalledTicks + 1 : 0;
    if (this.#stalledTicks > PATIENCE_TICKS) this.#evacuate('It does not answer a new connection.');
    if (this.#pool.live.size === 0 && this.#borrowing === 0) {
      this.#pool.rest();
      this.#heartbeat.remove(this);
    }
  }

  onFree(): void {
    if (this.#waiting.size === 0) return;
    for (let call = this.#waiting.first; call !== undefined; call = this.#waiting.first) {
      const connection = this.#leastBusy();
      if (connection === undefined) break;
      if (this.#missesWorker && connection.calls.size > 0 && this.#borrowing === 0) this.#borrow();
      this.#waiting.delete(call);
      connection.send(call);
    }
    this.#borrowForWaiting();
  }

  onDoubt(): void {
    if (this.#answers()) return;
    const why = 'A call timed out, and nothing came from it meanwhile.';
    this.#listener.onDoubt(why);
    this.#moveWaiting(why);
  }

  onSilence(silent: boolean): void {
    if (!silent) this.#listener.onHeard();
    else if (!this.#answers()) this.#evacuate('It has stopped answering.');
  }

  onDrain(): void {
    this.#listener.onDrain();
    for (const connection of [...this.#pool.live]) connection.finish('It is out of service.');
    this.#failWaiting('The instance is shutting down or out of service.');
  }

  onClose(connection: Connection, lostCalls: boolean): void {
    this.#pool.forget(connection);
    if (!this.#borrowed.includes(connection)) return;
    this.#giveBack(connection);
    if (lostCalls && !this.#answers()) this.#listener.onUnreachable(errorText(connection.problem));
    this.#borrowForWaiting();
  }

  #leastBusy(): Connection | undefined {
    let best: Connection | undefined;
    for (const connection of this.#borrowed) {
      if (connection.canSend && (best === undefined || connection.calls.size < best.calls.size)) {
        best = connection;
      }
    }
    return best;
  }

  /** Whether any borrowed connection is known to work. */
  #answers(): boolean {
    return this.#borrowed.some(
      ({ state, liveness }) => state === 'open' && liveness.state !== 'silent',
    );
  }

  #wait(call: PendingCall): void {
    const { maxWaiting } = this.#target.settings.pool;
    if (this.#waiting.size >= maxWaiting + Math.max(0, this.#room() + this.#borrowing)) {
      const message = `${this.#waiting.size} calls already wait for a connection (pool.maxWaiting).`;
      return call.failAttempt({ code: 'OVERLOADED', message, executed: 'no' });
    }
    call.holder = this;
    call.delayed = true;
    this.#waiting.add(call);
    this.#borrowForWaiting();
  }

  #room(): number {
    return this.#target.settings.pool.max - this.#borrowed.length - this.#borrowing;
  }

  #borrowForWaiting(): void {
    const shared = this.#target.dialect.greets || this.#borrowed[0]?.shared === true;
    const wanted = shared
      ? Math.min(this.#waiting.size, this.#answers() ? 0 : 1)
      : this.#waiting.size;
    while (this.#borrowing < wanted && this.#room() > 0) this.#borrow();
  }

  #borrow(): void {
    this.#heartbeat.add(this);
    this.#borrowing++;
    this.#pool.borrow().then(
      (connection) => {
        this.#borrowing--;
        connection.used = true;
        this.#setBorrowed([...this.#borrowed, connection]);
        if (connection.state === 'closed') this.#giveBack(connection);
        this.onFree();
      },
      (cause: unknown) => {
        this.#borrowing--;
        if (this.#answers()) return;
        const why = `No connection could be opened: ${errorText(cause)}`;
        this.#listener.onUnreachable(why);
        this.#failWaiting(why, cause);
      },
    );
  }

  #giveBack(connection: Connection): void {
    this.#setBorrowed(this.#borrowed.filter((other) => other !== connection));
    this.#pool.giveBack(connection);
  }

  #setBorrowed(connections: Connection[]): void {
    this.#borrowed = connections;
    const workers = connections[0]?.workers ?? 1;
    const reached = new Set(connections.map(({ worker }) => worker)).size;
    // Workers get connections in turn, among all clients, so some of ours can land on the same one.
    const limit = Math.min(this.#target.settings.pool.max, 2 * workers);
    this.#missesWorker = connections.length > 0 && reached < workers && connections.length < limit;
  }

  #tendSilent(connection: Connection): void {
    const now = performance.now();
    // A blocked handler looks the same, so an idempotent call keeps half its time for the first try.
    for (const call of connection.calls.list()) {
      const late = now >= call.startedAt + call.timeoutMs / 2;
      if (!late || !call.plan.idempotent || !this.#listener.hasAlternative(call)) continue;
      const message = 'The instance stopped answering before the reply came.';
      const failure = { code: 'UNAVAILABLE', message, executed: 'maybe' } as const;
      connection.withdraw(call, failure);
      call.failAttempt(failure);
    }
    // Closing could discard oneway calls that a paused server has yet to read.
    const carriesOneway = now < connection.onewayAt + this.#target.settings.timeoutMs;
    if (connection.calls.size === 0 && !carriesOneway) connection.finish('It stopped answering.');
  }

  #evacuate(why: string): void {
    this.#listener.onUnreachable(why);
    this.#moveWaiting(why);
  }

  /** Sends waiting calls to other instances. Those with nowhere to go wait on. */
  #moveWaiting(why: string): void {
    for (const call of this.#waiting.list()) {
      if (this.#listener.hasAlternative(call)) this.#failUnsent(call, why);
    }
  }

  #failWaiting(why: string, cause?: unknown): void {
    for (const call of this.#waiting.list()) this.#failUnsent(call, why, cause);
  }

  #failUnsent(call: PendingCall, message: string, cause?: unknown): void {
    if (!this.#waiting.delete(call)) return;
    call.failAttempt({ code: 'UNAVAILABLE', message, executed: 'no', cause });
  }
}
