import type { Logger } from '#interface';
import { Backoff, formatHostPort, type HostPort } from '#support';
import type { Ensemble } from './connect-string.js';
import { Link, type SessionTicket } from './link.js';

/** Between rounds of all servers. The ceiling keeps recovery within 2 s of ZooKeeper's return. */
const MIN_PAUSE_MS = 50;
const MAX_PAUSE_MS = 1000;
/** After it, the session is left to expire by itself. */
const CLOSE_TIMEOUT_MS = 1000;

export interface SupervisorOptions {
  readonly ensemble: Ensemble;
  readonly sessionTimeoutMs: number;
  readonly connectTimeoutMs: number;
  readonly auth?: string | undefined;
  readonly logger: Logger;
  readonly random?: () => number;
}

type Phase =
  | { readonly name: 'pausing'; readonly timer: NodeJS.Timeout }
  | { readonly name: 'connecting' | 'connected'; readonly link: Link }
  | { readonly name: 'closed' };

/** Keeps one link open: it goes round the servers, resumes the session, or begins a new one. */
export class Supervisor {
  sessionTimeoutMs: number;
  localAddress: string | undefined;
  readonly #options: SupervisorOptions;
  readonly #onChange: (connected: boolean, session: string | undefined) => void;
  readonly #backoff: Backoff;
  /** The last failure at each server since we were connected. */
  readonly #problems = new Map<string, string>();
  #phase: Phase = { name: 'closed' };
  #ticket: SessionTicket | undefined;
  #expiry: NodeJS.Timeout | undefined;
  #nextServer: number;
  #failures = 0;
  #connectedAt = 0;
  #outage: 'none' | 'logged' = 'none';

  constructor(
    options: SupervisorOptions,
    onChange: (connected: boolean, session: string | undefined) => void,
  ) {
    const { random = Math.random, ensemble } = options;
    this.#options = options;
    this.#onChange = onChange;
    this.#backoff = new Backoff(MIN_PAUSE_MS, MAX_PAUSE_MS, random);
    this.#nextServer = Math.floor(random() * ensemble.servers.length);
    this.sessionTimeoutMs = options.sessionTimeoutMs;
    this.#connect();
  }

  get link(): Link | undefined {
    return this.#phase.name === 'connected' ? this.#phase.link : undefined;
  }

  get problem(): string | undefined {
    const several = this.#options.ensemble.servers.length > 1;
    const problems = [...this.#problems].map(([server, problem]) =>
      several && !problem.includes(server) ? `${server}: ${problem}` : problem,
    );
    return problems.join('; ') || undefined;
  }

  async close(): Promise<void> {
    const phase = this.#phase;
    this.#phase = { name: 'closed' };
    clearTimeout(this.#expiry);
    if (phase.name === 'pausing') clearTimeout(phase.timer);
    else if (phase.name !== 'closed') await phase.link.closeSession(CLOSE_TIMEOUT_MS);
  }

  #connect(): void {
    const { ensemble, sessionTimeoutMs, connectTimeoutMs, auth } = this.#options;
    const { servers } = ensemble;
    const server = servers[this.#nextServer++ % servers.length]!;
    const link: Link = new Link({
      server,
      auth,
      sessionTimeoutMs,
      // Silent servers must leave time to try the others, within either timeout.
      handshakeTimeoutMs: Math.min(this.sessionTimeoutMs, connectTimeoutMs) / servers.length,
      resume: this.#ticket,
      onOpen: () => this.#opened(link, server),
      onLost: (problem, expired) => this.#lost(link, server, problem, expired),
    });
    this.#phase = { name: 'connecting', link };
  }

  #opened(link: Link, server: HostPort): void {
    if (this.#outage === 'logged') {
      const session = this.#ticket ? 'the same' : 'a new';
      this.#options.logger.info(
        `Connected to ZooKeeper at ${formatHostPort(server)}, in ${session} session.`,
      );
    }
    clearTimeout(this.#expiry);
    this.#phase = { name: 'connected', link };
    this.#ticket = link.ticket;
    this.#outage = 'none';
    this.#failures = 0;
    this.#problems.clear();
    this.sessionTimeoutMs = link.sessionTimeoutMs;
    this.localAddress = link.localAddress;
    this.#connectedAt = performance.now();
    this.#report();
  }

  #lost(link: Link, server: HostPort, problem: string, expired: boolean): void {
    const wasConnected = this.#phase.name === 'connected';
    const roundFailed =
      !wasConnected && ++this.#failures % this.#options.ensemble.servers.length === 0;
    this.#problems.set(formatHostPort(server), problem);

    if (wasConnected) {
      // A server that accepts us and hangs up at once is backed off from like any other.
      if (performance.now() - this.#connectedAt > MAX_PAUSE_MS) this.#backoff.reset();
      this.#ticket = link.ticket;
      // Only a server can say that the session has expired, and none may be there to say it.
      const leftMs = link.confirmedAt + this.sessionTimeoutMs - performance.now();
      if (leftMs > 0) this.#expiry = setTimeout(() => this.#giveUpSession(), leftMs);
      else expired = true;
    }
    if (this.#outage === 'none' && (wasConnected || roundFailed)) {
      this.#outage = 'logged';
      const what = wasConnected ? 'Lost the connection to' : 'Cannot reach';
      const { logger, ensemble } = this.#options;
      logger.warn(`${what} ZooKeeper at ${ensemble.address} (${this.problem}). Trying again.`);
    }

    this.#pause(wasConnected || roundFailed ? this.#backoff.next() : 0);
    if (expired) this.#giveUpSession();
    else this.#report();
  }

  #pause(ms: number): void {
    this.#phase = { name: 'pausing', timer: setTimeout(() => this.#connect(), ms) };
  }

  /** Also the way out when ZooKeeper comes back empty, and turns our ticket away without a word. */
  #giveUpSession(): void {
    clearTimeout(this.#expiry);
    this.#ticket = undefined;
    if (this.#phase.name === 'connecting') {
      this.#phase.link.destroy();
      this.#pause(0);
    }
    const { logger, ensemble } = this.#options;
    logger.warn(`The ZooKeeper session at ${ensemble.address} is lost. A new one will replace it.`);
    this.#report();
  }

  #report(): void {
    this.#onChange(this.#phase.name === 'connected', this.#ticket?.id.toString('hex'));
  }
}
