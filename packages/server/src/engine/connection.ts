import type { X509Certificate } from 'node:crypto';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { errorText, formatHostPort } from '#support';
import {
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
  type Protocol,
  type TransportName,
} from '#wire';
import { ANONYMOUS, Caller } from './caller.js';
import type { Dispatcher } from './dispatcher.js';
import { IncomingCall, type Outcome } from './incoming-call.js';
import { RepliesAsFinished, RepliesInOrder, type Replies } from './replies.js';
import { escaped } from './reply.js';
import { MAX_NAME_BYTES, type NamedRoute } from './routes.js';

export interface ConnectionOwner {
  readonly dispatcher: Dispatcher;
  /** What the server tells our clients about itself. */
  readonly hello: HeaderEntries;
  readonly serving: boolean;
  /** The connection has closed, changed its `client`, or sent its last byte. */
  onChange(connection: Connection): void;
}

const reader = new Reader();
const head: MessageHead = { type: 0, seqId: 0, nameStart: 0, nameEnd: 0, strict: true };
const NO_NAME = new Uint8Array(0);

/** One client's socket: it reads requests in whatever dialect they come, and answers in the same. */
export class Connection {
  /** Ours go on to `'told'` when asked to stop sending, and to `'drained'` when they confirm. */
  client: 'unknown' | 'other' | 'ours' | 'told' | 'drained' = 'unknown';
  /** `'ending'`: the client has sent its last byte. */
  state: 'open' | 'ending' | 'closed' = 'open';
  readonly dispatcher: Dispatcher;
  readonly host: string;
  readonly port: number;
  readonly certificate: X509Certificate | undefined;
  maxReplyBytes: number;
  /** The header of the request that is being read, and when it arrived. */
  caller = ANONYMOUS;
  readAt = 0;

  readonly #owner: ConnectionOwner;
  readonly #socket: Socket;
  readonly #outbox: Outbox;
  readonly #frames: FrameReader;
  readonly #messageTimer: MessageTimer;
  #header: HeaderReader | undefined;
  #replies: Replies | undefined;
  #lastRoute: NamedRoute | undefined;
  /** `'blocked'`: replies pile up, so requests are left unread. */
  #flow: 'idle' | 'reading' | 'blocked' = 'idle';

  constructor(socket: Socket, owner: ConnectionOwner) {
    const { limits } = owner.dispatcher.settings;
    this.dispatcher = owner.dispatcher;
    this.host = socket.remoteAddress?.replace(/^::ffff:/, '') ?? '';
    this.port = socket.remotePort ?? 0;
    const verified = socket instanceof TLSSocket && socket.authorized;
    this.certificate = verified ? socket.getPeerX509Certificate() : undefined;
    this.maxReplyBytes = limits.maxMessageBytes;
    this.#owner = owner;
    this.#socket = socket;
    this.#outbox = new Outbox(socket, () => {
      this.dispatcher.scheduler.resume(this);
      this.#unblock();
    });
    this.#frames = new FrameReader(limits);
    this.#messageTimer = new MessageTimer(limits.messageTimeoutMs, () =>
      this.#reject(`a message stayed incomplete for ${limits.messageTimeoutMs} ms`),
    );
    // The requests that came before the client's end are still served.
    socket.allowHalfOpen = true;
    socket.on('data', (chunk: Buffer) => {
      this.#frames.push(chunk);
      this.#read();
    });
    socket.on('end', () => {
      this.state = 'ending';
      this.#read();
    });
    socket.on('error', ignore).on('close', () => this.#closed());
    socket.resume();
  }

  get transport(): TransportName | undefined {
    return this.#frames.transport;
  }

  get congested(): boolean {
    return this.#outbox.congested;
  }

  get hasUnsent(): boolean {
    return this.#socket.writableLength > 0;
  }

  /** Asks one of our clients to send no more on this connection. */
  drain(): void {
    if (this.client !== 'ours') return;
    this.client = 'told';
    sendControl(this.#outbox, 'drain');
  }

  /** Sends what is written, then closes. */
  end(): void {
    this.#outbox.flush();
    this.#socket.end(() => this.#owner.onChange(this));
  }

  destroy(): void {
    this.#socket.destroy();
    this.#closed();
  }

  /** Answers a call. Returns how it failed, if it did. */
  respond(call: IncomingCall, outcome: Outcome, value: unknown): Failure | undefined {
    if (call.oneway) {
      if (outcome === 'threw') return escaped(call, value, this.dispatcher.settings.logger);
      return outcome === 'failed' ? (value as Failure) : undefined;
    }
    const failure = this.#replies!.send(call, outcome, value);
    if (this.#flow === 'blocked') this.#unblock();
    else if (this.state === 'ending' && this.#flow === 'idle') this.#endIfAnswered();
    return failure;
  }

  #read(): void {
    if (this.state === 'closed') return;
    const frames = this.#frames;
    let progressed = false;
    this.#flow = 'reading';
    this.readAt = performance.now();
    try {
      for (;;) {
        if (this.#outbox.congested || this.#replies?.full) return this.#block();
        if (!frames.next()) break;
        progressed = true;
        this.#receive();
      }
    } catch (error) {
      return this.#reject(errorText(error));
    }
    this.#flow = 'idle';
    if (this.state === 'open') return this.#messageTimer.update(frames.partial, progressed);
    this.#abandonAll();
    this.#endIfAnswered();
  }

  #block(): void {
    this.#flow = 'blocked';
    this.#messageTimer.stop();
    this.#socket.pause();
  }

  #unblock(): void {
    if (this.#flow !== 'blocked' || this.#outbox.congested || this.#replies?.full) return;
    this.#flow = 'idle';
    // Later, since the reply that made room may be part of another connection's read.
    setImmediate(() => {
      this.#socket.resume();
      this.#read();
    });
  }

  #receive(): void {
    const frames = this.#frames;
    const { limits } = this.dispatcher.settings;
    reader.maxDepth = limits.maxDepth;
    if (frames.transport !== 'header') {
      reader.reset(frames.buf, frames.start, frames.end, frames.owned);
      return this.#request(protocols[frames.protocol!]);
    }
    const header = (this.#header ??= new HeaderReader());
    const hasPayload = header.read(frames);
    const { entries, protocol } = header.block;
    if (!hasPayload) return this.#control(entries, header.seqId);
    if (entries !== this.caller.entries) this.caller = new Caller(entries);
    try {
      header.openPayload(frames, reader, limits.maxMessageBytes);
    } catch (error) {
      const { code, message } = error as WireError;
      const unread = { ...head, seqId: header.seqId, strict: true };
      const call = new IncomingCall(this, undefined, NO_NAME, unread, false, protocols[protocol]);
      if (this.#replies === undefined) this.#identify(this.caller.ours);
      return call.fail({ code, message, executed: 'no' });
    }
    this.#request(protocols[protocol]);
  }

  #request(protocol: Protocol): void {
    protocol.readMessageBegin(reader, head);
    if (head.type !== MessageType.call && head.type !== MessageType.oneway) {
      throw new WireError('INVALID_DATA', 'it sent a reply where a request was due');
    }
    if (this.#replies === undefined) this.#identify(this.caller.ours);
    const { routes } = this.dispatcher;
    const found = routes.find(reader.buf, head.nameStart, head.nameEnd, this.#lastRoute);
    if (found === undefined) return this.#unknownMethod(protocol);
    this.#lastRoute = found;
    const { route } = found;
    // Old clients send a oneway call with the type of a normal one.
    const oneway = route.oneway || head.type === MessageType.oneway;
    const call = new IncomingCall(this, route, route.name, head, oneway, protocol);
    this.dispatcher.dispatch(call, reader);
    if (call.state === 'ended' || oneway) return;
    call.listed = true;
    this.#replies!.add(call);
  }

  #unknownMethod(protocol: Protocol): void {
    const { routes, settings } = this.dispatcher;
    const end = Math.min(head.nameEnd, head.nameStart + MAX_NAME_BYTES);
    const name = reader.buf.toString('utf8', head.nameStart, end);
    const method = Buffer.from(name.slice(name.lastIndexOf(':') + 1));
    const oneway = head.type === MessageType.oneway;
    const message = routes.describeUnknown(name, settings.reflection);
    const call = new IncomingCall(this, undefined, method, head, oneway, protocol);
    call.fail({ code: 'UNKNOWN_METHOD', message, executed: 'no' });
  }

  /** The first message settles what kind of client this is. */
  #identify(ours: boolean): void {
    this.client = ours ? 'ours' : 'other';
    this.#replies = new (ours ? RepliesAsFinished : RepliesInOrder)(this.#outbox);
    if (!ours) return;
    // Before the hello, which is what a new connection waits for to send its first call.
    if (!this.#owner.serving) this.drain();
    sendControl(this.#outbox, 'hello', this.#owner.hello);
  }

  #control(entries: HeaderEntries, seqId: number): void {
    const kind = entries[Header.control];
    if (kind === 'hello' && this.#replies === undefined) this.#identify(true);
    if (!(this.#replies instanceof RepliesAsFinished)) {
      throw new WireError('INVALID_DATA', 'it sent a THeader frame with no message in it');
    }
    if (kind === 'hello') {
      const accepted = numberIn(entries, Header.maxBytes) ?? Infinity;
      this.maxReplyBytes = Math.min(this.maxReplyBytes, accepted);
    } else if (kind === 'ping') {
      sendControl(this.#outbox, 'pong', this.#owner.hello, seqId);
    } else if (kind === 'cancel') {
      const call = this.#replies.bySeqId.get(seqId);
      if (call !== undefined) this.#abandon(call, entries[Header.code] === 'DEADLINE_EXCEEDED');
    } else if (kind === 'drained') {
      this.client = 'drained';
      this.#owner.onChange(this);
    }
  }

  #abandon(call: IncomingCall, timedOut = performance.now() >= call.deadline): void {
    this.dispatcher.abandon(call, timedOut ? 'DEADLINE_EXCEEDED' : 'CANCELLED');
  }

  #abandonAll(): void {
    for (const call of [...(this.#replies?.calls() ?? [])]) this.#abandon(call);
  }

  #endIfAnswered(): void {
    if (!this.#replies?.size) this.end();
  }

  /** Ends a connection whose bytes make no sense. Replies that are ready still leave. */
  #reject(why: string): void {
    const { logger } = this.dispatcher.settings;
    logger.warn(`Closed the connection from ${formatHostPort(this)}: ${why}`);
    this.#outbox.flush();
    this.destroy();
  }

  #closed(): void {
    if (this.state === 'closed') return;
    this.state = 'closed';
    this.#messageTimer.stop();
    this.#abandonAll();
    this.#owner.onChange(this);
  }
}

/** A socket's error is followed by its `close`, which does all that is needed. */
function ignore(): void {}
