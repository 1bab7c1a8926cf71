import type { Candidate } from './candidate.js';
import { Account, Flow, MAX_WAIT_MS } from './flow.js';
import type { MethodLoad } from './method-load.js';

/** Callers name themselves, so there may be any number. Those past this many share one account. */
const MAX_APPS = 256;
const MAX_APP_NAME = 256;

class App extends Account {
  readonly flows = new Map<MethodLoad, Flow>();

  get idle(): boolean {
    return [...this.flows.values()].every(({ running, calls }) => running + calls.size === 0);
  }
}

/**
 * The calls that wait. Each calling application gets an equal share of the server's time. Its own
 * calls start in the order of their arrival, unless one would lose its deadline to another method.
 * A queue that is not `adaptive` is a single line, first in first out.
 */
export class FairQueue {
  size = 0;
  /** The flows in which calls wait. */
  readonly active = new Set<Flow>();
  readonly #server = new Account();
  readonly #apps = new Map<string, App>();
  readonly #others = new App();
  readonly #onlyFlow: Flow | undefined;
  #sweptAt = -Infinity;

  constructor(adaptive: boolean) {
    this.#onlyFlow = adaptive ? undefined : new Flow(this.#others, false);
  }

  flowOf(call: Candidate): Flow {
    if (this.#onlyFlow !== undefined) return this.#onlyFlow;
    const name = call.headers.app ?? call.responder.peer.host;
    const app = this.#apps.get(name) ?? this.#addApp(name, call.receivedAt);
    let flow = app.flows.get(call.method);
    if (flow === undefined) app.flows.set(call.method, (flow = new Flow(app, true)));
    return flow;
  }

  add(call: Candidate, now: number): void {
    const { flow } = call.ticket!;
    flow.add(call, now);
    if (flow.calls.size === 1) this.active.add(flow);
    this.size++;
  }

  /** Returns whether the call was waiting here. */
  delete(call: Candidate): boolean {
    const flow = call.ticket?.flow;
    if (flow === undefined || !flow.calls.delete(call)) return false;
    if (flow.calls.size === 0) this.active.delete(flow);
    this.size--;
    return true;
  }

  /**
   * The call whose turn it is, among the flows that `mayStart` one. It stays in the queue. A call
   * that `isHeld` for a moment keeps its place before the later ones of its application.
   */
  next(
    mayStart: (flow: Flow) => boolean,
    isHeld: (call: Candidate, now: number) => boolean,
    now: number,
  ): Candidate | undefined {
    let paused: Set<Account> | undefined;
    for (;;) {
      let best: Flow | undefined;
      for (const flow of this.active) {
        if (paused?.has(flow.app) || !mayStart(flow)) continue;
        if (best === undefined || precedes(flow, best, now)) best = flow;
      }
      if (best === undefined || !isHeld(best.calls.first!, now)) return best?.calls.first;
      (paused ??= new Set()).add(best.app);
    }
  }

  charge(flow: Flow, ms: number): void {
    this.#server.charge(flow.app, ms);
    flow.app.charge(flow, ms);
  }

  longest(): Flow | undefined {
    let longest: Flow | undefined;
    for (const flow of this.active) {
      if (flow.calls.size > (longest?.calls.size ?? 0)) longest = flow;
    }
    return longest;
  }

  #addApp(name: string, now: number): App {
    if (this.#apps.size >= MAX_APPS && now - this.#sweptAt > 1000) {
      this.#sweptAt = now;
      for (const [known, app] of this.#apps) if (app.idle) this.#apps.delete(known);
    }
    if (this.#apps.size >= MAX_APPS || name.length > MAX_APP_NAME) return this.#others;
    const app = new App();
    this.#apps.set(name, app);
    return app;
  }
}

function precedes(a: Flow, b: Flow, now: number): boolean {
  if (a.app !== b.app) return a.app.usedMs < b.app.usedMs;
  const older = a.calls.first!.ticket!.order < b.calls.first!.ticket!.order;
  return older ? !overtakes(b, a, now) : overtakes(a, b, now);
}

/** A call that has waited a quarter of its time passes those of a method that has had more. */
function overtakes(younger: Flow, older: Flow, now: number): boolean {
  const { deadline, receivedAt } = younger.calls.first!;
  const allowedMs = deadline === Infinity ? MAX_WAIT_MS : deadline - receivedAt;
  return younger.usedMs < older.usedMs && now - receivedAt > allowedMs / 4;
}
