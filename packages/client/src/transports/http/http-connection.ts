import type { Socket } from 'node:net';
import type { Client, Dispatcher } from 'undici';
import { errorText } from '#support';
import {
  fromHttpHeaders,
  Header,
  httpHeadersIn,
  MessageType,
  NO_ENTRIES,
  Writer,
  type Failure,
  type HeaderEntries,
} from '#wire';
import { mayBeOversize, oversizeHint } from '../bulk.js';
import { meansDraining } from '../reply.js';
import type { Attempt } from '../transport.js';
import { connect, type HttpTarget } from './http-target.js';
import requireClient from './require-undici.cjs';
import { deliverBody } from './response.js';
import { statusFailure } from './status.js';

export interface HttpListener {
  /** A response has begun to arrive. */
  onHeard(): void;
  onDrain(): void;
  /** Comes before the attempt is failed, so that its retry goes elsewhere. */
  onUnreachable(failure: Failure): void;
  /** The connection can take another attempt. */
  onFree(connection: HttpConnection): void;
}

/** Room for a message's header, beside its name. */
const HEAD_BYTES = 64;

/** One kept-alive connection, which reopens when it is needed, and the one attempt that it carries. */
export class HttpConnection implements Dispatcher.DispatchHandlers {
  attempt: Attempt | undefined;
  readonly #target: HttpTarget;
  readonly #listener: HttpListener;
  readonly #client: Client;
  #status = 0;
  #entries: HeaderEntries = NO_ENTRIES;
  #chunks: Buffer[] = [];
  #destroyed = false;
  #socket: Socket | undefined;

  constructor(target: HttpTarget, listener: HttpListener) {
    const { pool, limits } = target.settings;
    this.#target = target;
    this.#listener = listener;
    this.#client = new (requireClient())(target.origin, {
      connect: (_, done) => {
        const socket = connect(target, (error) => (error ? done(error, null) : done(null, socket)));
        this.#socket = socket;
      },
      keepAliveTimeout: pool.idleTimeoutMs,
      keepAliveMaxTimeout: pool.idleTimeoutMs,
      // The call's deadline bounds the wait for a response.
      headersTimeout: 0,
      bodyTimeout: Math.ceil(limits.messageTimeoutMs),
      maxResponseSize: limits.maxMessageBytes,
    });
  }

  send(attempt: Attempt): void {
    const { path, dialect, settings } = this.#target;
    const body = this.#messageOf(attempt);
    const limit = settings.limits.maxMessageBytes;
    this.attempt = attempt;
    if (body.length > limit) {
      const message = `The request takes ${body.length} bytes, and the limit is ${limit} (limits.maxMessageBytes).`;
      return this.#end({ code: 'TOO_LARGE', message, executed: 'no' });
    }
    const headers = [...this.#target.headers, ...httpHeadersIn(attempt.meta(dialect))];
    this.#client.dispatch({ method: 'POST', path, headers, body }, this);
  }

  /** Closes the socket, which is how HTTP cancels. The attempt is let go, and not ended. */
  destroy(): void {
    this.#destroyed = true;
    this.attempt = undefined;
    void this.#client.destroy();
    // undici knows nothing of a socket that is still connecting.
    this.#socket?.destroy();
  }

  get isOpen(): boolean {
    return this.#socket?.destroyed === false;
  }

  /** undici calls this just before it writes the request. */
  onConnect(): void {
    this.attempt!.written = true;
  }

  onHeaders(status: number, headers: Buffer[]): boolean {
    if (status < 200) return true;
    this.#status = status;
    this.#entries = fromHttpHeaders(headers.map((part) => part.toString('latin1')));
    this.#listener.onHeard();
    if (this.#entries[Header.control] === 'drain') this.#listener.onDrain();
    const { attempt } = this;
    // Python's server sends the status before it runs a oneway handler, and closes after it.
    if (status === 200 && attempt?.call.plan.oneway) {
      this.attempt = undefined;
      attempt.succeed(undefined, performance.now());
    }
    return true;
  }

  onData(chunk: Buffer): boolean {
    this.#chunks.push(chunk);
    return true;
  }

  onComplete(): void {
    const { attempt } = this;
    const chunks = this.#chunks;
    if (attempt === undefined) return this.#end(undefined);
    const body = chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks);
    const failure =
      this.#status === 200
        ? deliverBody(attempt, body, this.#entries, this.#target)
        : statusFailure(this.#status, this.#entries, body);
    if (failure !== undefined && meansDraining(failure)) this.#listener.onDrain();
    this.#end(failure);
  }

  onError(cause: Error & { code?: string }): void {
    if (this.#destroyed) return;
    if (this.attempt?.written === false) {
      const message = `No connection could be opened: ${errorText(cause)}`;
      const failure: Failure = { code: 'UNAVAILABLE', message, executed: 'no', cause };
      this.#listener.onUnreachable(failure);
      return this.#end(failure);
    }
    if (cause.code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') {
      const message = `The response is over the limit of ${this.#target.settings.limits.maxMessageBytes} bytes (limits.maxMessageBytes).`;
      return this.#end({ code: 'TOO_LARGE', message, executed: 'maybe', cause });
    }
    let message = `The connection was lost before the reply came: ${errorText(cause)}.`;
    const { attempt } = this;
    const oversize = this.#status === 0 && attempt !== undefined && mayBeOversize(attempt);
    const tls = this.#target.settings.tls ? 'HTTPS' : 'HTTP with no TLS';
    if (oversize) message += ` ${oversizeHint(attempt)}.`;
    else if (this.#status === 0) message += ` Does it speak ${tls}?`;
    this.#end({ code: 'UNAVAILABLE', message, executed: 'maybe', cause, blameless: oversize });
  }

  #messageOf({ call, seqId }: Attempt): Buffer {
    const { plan, body, bodyStart, bodyEnd } = call;
    const { dialect, multiplexed } = this.#target;
    const name = multiplexed ? plan.multiplexedName : plan.plainName;
    const writer = new Writer(Buffer.allocUnsafe(HEAD_BYTES + name.length + bodyEnd - bodyStart));
    const type = plan.oneway ? MessageType.oneway : MessageType.call;
    dialect.protocol.writeMessageBegin(writer, name, type, seqId);
    writer.reserve(bodyEnd - bodyStart);
    const end = writer.pos + body.copy(writer.buf, writer.pos, bodyStart, bodyEnd);
    return writer.buf.subarray(0, end);
  }

  #end(failure: Failure | undefined): void {
    const { attempt } = this;
    this.attempt = undefined;
    this.#chunks = [];
    if (failure !== undefined) attempt?.fail(failure);
    if (!this.#destroyed) this.#listener.onFree(this);
  }
}
