import type { Socket } from 'node:net';
import { errorText } from '#support';
import {
  CallTable,
  EXTENSIONS_VERSION,
  FrameReader,
  Header,
  HeaderReader,
  MessageTimer,
  MessageType,
  numberIn,
  Outbox,
  protocols,
  Reader,
  sendControl,
  WireError,
  type Failure,
  type HeaderEntries,
  type MessageHead,
} from '#wire';
import type { Instance } from '#discovery';
import type { Holder, PendingCall } from '../call/pending-call.js';
import type { ClientSettings } from '../options.js';
import type { Dialect } from './dialect.js';
import { Liveness } from './liveness.js';
import { deliverReply } from './reply.js';
import { writeRequest } from './request.js';
import { openSocket } from './socket.js';

/** Where connections go, and how they speak. */
export interface Target {
  readonly instance: Instance;
  readonly dialect: Dialect;
  readonly settings: ClientSettings;
}

export interface ConnectionListener {
  /** It can take a call again. */
  onFree(): void;
  /** A call timed out with nothing heard. It counts as silent until its ping is answered. */
  onDoubt(): void;
  /** It has stopped answering, or it answers again. */
  onSilence(silent: boolean): void;
  /** The server asks for no more calls. */
  onDrain(): void;
  /** Comes before its calls are failed, so that their retries do not pick it. */
  onClose(connection: Connection, lostCalls: boolean): void;
}

/** How long a closing connection waits for the peer to take its last bytes. */
const LINGER_MS = 1000;

const reader = new Reader();
const head: MessageHead = { type: 0, seqId: 0, nameStart: 0, nameEnd: 0, strict: true };

/** One socket to an instance, and the calls that were written to it. */
export class Connection implements Holder {
  /** `'finishing'` takes no new call, and closes after its last reply. */
  state: 'connecting' | 'open' | 'finishing' | 'closed' = 'connecting';
  /** The peer said hello: it takes many calls at once, and control frames. */
  shared = false;
  worker = 1;
  workers = 1;
  /** Whether a call was sent since the channel last looked. */
  used = true;
  /** When the last oneway call was written, on the clock of `performance.now()`. */
  onewayAt = -Infinity;
  /** Why it takes no calls. */
  problem: Error | undefined;
  readonly calls = new CallTable<PendingCall>();
  /** Resolves, and never rejects, when `'connecting'` ends either way. */
  readonly settled: Promise<void>;
  readonly liveness = new Liveness(() => sendControl(this.#outbox, 'ping'));

  readonly #target: Target;
  readonly #listener: ConnectionListener;
  readonly #socket: Socket;
  readonly #outbox: Outbox;
  readonly #frames: FrameReader;
  readonly #header: HeaderReader | undefined;
  readonly #messageTimer: MessageTimer;
  readonly #connectTimer: NodeJS.Timeout;
  #maxRequestBytes: number;
  #settle!: () => void;

  constructor(target: Target, listener: ConnectionListener) {
    const { instance, dialect, settings } = target;
    const { limits, pool } = settings;
    this.#target = target;
    this.#listener = listener;
    this.#maxRequestBytes = limits.maxMessageBytes;
    this.settled = new Promise((resolve) => (this.#settle = resolve));
    this.#frames = new FrameReader(limits, dialect);
    this.#header = dialect.transport === 'header' ? new HeaderReader() : undefined;
    this.#socket = openSocket(
      instance,
      settings.tls,
      () => (dialect.greets ? this.#greet() : this.#open()),
      (buffer, length) => this.#read(buffer, length),
    );
    this.#outbox = new Outbox(this.#socket, () => listener.onFree());
    this.#messageTimer = new MessageTimer(limits.messageTimeoutMs, () =>
      this.destroy(new Error(`A reply stayed incomplete for ${limits.messageTimeoutMs} ms.`)),
    );
    this.#connectTimer = setTimeout(
      () => this.destroy(new Error(`No answer within ${pool.connectTimeoutMs} ms.`)),
      pool.connectTimeoutMs,
    );
    const ended = (): void => this.destroy(new Error(`The server closed it.${this.#hint()}`));
    this.#socket.on('error', (error) => this.destroy(error));
    this.#socket.on('end', ended).on('close', ended);
  }

  get canSend(): boolean {
    return (
      this.state === 'open' &&
      !this.#outbox.congested &&
      (this.shared ? this.liveness.state !== 'silent' : this.calls.size === 0)
    );
  }

  send(call: PendingCall): void {
    const failure = writeRequest(this.#outbox, this.#target.dialect, call, this.#maxRequestBytes);
    if (failure !== undefined) return call.failAttempt(failure);
    this.used = true;
    call.written = true;
    if (call.plan.oneway) return call.succeed(undefined, (this.onewayAt = performance.now()));
    call.holder = this;
    this.calls.add(call);
  }

  withdraw(call: PendingCall, failure: Failure): void {
    this.calls.delete(call);
    // Without a cancel frame, the late reply would be taken for the next call's.
    if (!this.shared) return this.destroy(new Error('Its call was given up.'));
    sendControl(this.#outbox, 'cancel', { [Header.code]: failure.code }, call.seqId);
    const unheard = this.liveness.heardAt <= call.attemptStartedAt;
    if (failure.code === 'DEADLINE_EXCEEDED' && unheard && this.liveness.suspect()) {
      this.#listener.onDoubt();
    }
    this.#closeIfFinished();
  }

  tick(): void {
    // A oneway call has no reply, so only a pong shows that the peer still reads.
    const expected = this.calls.size > 0 || this.onewayAt > this.liveness.heardAt;
    if (this.shared && this.liveness.tick(expected)) this.#listener.onSilence(true);
  }

  /** Takes no more calls, and closes once those in flight have ended. */
  finish(why: string): void {
    if (this.state === 'connecting') return this.destroy(new Error(why));
    if (this.state !== 'open') return;
    this.state = 'finishing';
    this.problem = new Error(why);
    this.#closeIfFinished();
  }

  destroy(cause: Error): void {
    if (this.state === 'closed') return;
    this.#socket.destroy();
    this.#close(cause);
  }

  #closeIfFinished(): void {
    if (this.state !== 'finishing' || this.calls.size > 0) return;
    // Oneway calls and the answer to a drain may still be on their way out.
    this.#outbox.flush();
    const socket = this.#socket.end();
    const timer = setTimeout(() => socket.destroy(), LINGER_MS).unref();
    socket.once('close', () => clearTimeout(timer));
    this.#close(this.problem!);
  }

  #close(cause: Error): void {
    this.state = 'closed';
    this.problem = cause;
    clearTimeout(this.#connectTimer);
    this.#messageTimer.stop();
    this.#settle();
    const lost = this.calls.list();
    for (const call of lost) this.calls.delete(call);
    this.#listener.onClose(this, lost.length > 0);
    const failure: Failure =
      cause instanceof WireError
        ? { code: cause.code, message: cause.message + this.#hint(), executed: 'maybe', cause }
        : {
            code: 'UNAVAILABLE',
            message: `The connection was lost before the reply came: ${errorText(cause)}`,
            executed: 'maybe',
            cause,
          };
    for (const call of lost) call.failAttempt(failure);
  }

  /** A server that has never answered most likely speaks another dialect. */
  #hint(): string {
    const { dialect, settings } = this.#target;
    if (dialect.greets || this.liveness.heardAt > 0) return '';
    const tls = settings.tls ? 'TLS' : 'no TLS';
    return ` Does it speak transport "${dialect.transport}" and protocol "${dialect.protocol}", with ${tls}?`;
  }

  #greet(): void {
    sendControl(this.#outbox, 'hello', {
      [Header.version]: String(EXTENSIONS_VERSION),
      [Header.maxBytes]: String(this.#target.settings.limits.maxMessageBytes),
    });
  }

  #open(): void {
    if (this.state !== 'connecting') return;
    this.state = 'open';
    clearTimeout(this.#connectTimer);
    this.#settle();
  }

  #read(buffer: Buffer, length: number): void {
    if (this.state === 'closed') return;
    const now = performance.now();
    const frames = this.#frames;
    let progressed = false;
    try {
      frames.push(buffer, length);
      while (frames.next()) {
        progressed = true;
        this.#receive(now);
      }
    } catch (error) {
      return this.destroy(error as Error);
    }
    if ((this.state as string) === 'closed') return;
    this.#messageTimer.update(frames.partial, progressed);
    if (this.liveness.heard(now)) this.#listener.onSilence(false);
    if (this.state === 'open') this.#listener.onFree();
    else this.#closeIfFinished();
  }

  #receive(now: number): void {
    const frames = this.#frames;
    const header = this.#header;
    const { dialect, settings } = this.#target;
    if (header === undefined) reader.reset(frames.buf, frames.start, frames.end, frames.owned);
    else if (!header.read(frames)) return this.#control(header.block.entries);
    else header.openPayload(frames, reader, settings.limits.maxMessageBytes);
    reader.maxDepth = settings.limits.maxDepth;

    const protocol = protocols[header === undefined ? dialect.protocol : header.block.protocol];
    protocol.readMessageBegin(reader, head);
    if (head.type !== MessageType.reply && head.type !== MessageType.exception) {
      throw new WireError('INVALID_DATA', 'The server sent a request where a reply was due.');
    }
    const call = this.calls.get(head.seqId) ?? this.#unnumberedCall();
    // Otherwise it answers a call that was given up, or a oneway call that the server does not know.
    if (call === undefined) return;
    this.calls.delete(call);
    deliverReply(call, head.type, reader, protocol, header?.block.entries, now);
  }

  /** A server that could not read a request answers with an exception that has sequence id 0. */
  #unnumberedCall(): PendingCall | undefined {
    if (this.shared || head.type !== MessageType.exception || head.seqId !== 0) return undefined;
    return this.calls.list()[0];
  }

  #control(entries: HeaderEntries): void {
    switch (entries[Header.control]) {
      case 'hello':
        return this.#greeted(entries);
      case 'drain':
        sendControl(this.#outbox, 'drained');
        this.#listener.onDrain();
        return this.finish('The instance is shutting down or out of service.');
      default:
      // A pong has done its job by arriving, and a kind from a newer release is ignored.
    }
  }

  #greeted(entries: HeaderEntries): void {
    const { id } = this.#target.instance;
    if (id !== undefined && entries[Header.instance] !== id) {
      return this.destroy(new Error('Another process now answers at its address.'));
    }
    this.shared = true;
    this.worker = numberIn(entries, Header.worker) ?? 1;
    this.workers = numberIn(entries, Header.workers) ?? 1;
    const accepted = numberIn(entries, Header.maxBytes) ?? Infinity;
    this.#maxRequestBytes = Math.min(this.#maxRequestBytes, accepted);
    if (!this.#target.dialect.greets) this.#greet();
    this.#open();
  }
}
