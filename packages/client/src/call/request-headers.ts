import { encodeHeaderBlock, Header, type HeaderEntries, type ProtocolName } from '#wire';
import type { PendingCall } from './pending-call.js';

/** A client's THeader entries under one policy. Calls with the same timeout share one block. */
export class RequestHeaders {
  readonly entries: HeaderEntries;
  readonly #protocol: ProtocolName;
  #timeoutMs = 0;
  #block: Buffer | undefined;

  constructor(protocol: ProtocolName, entries: Readonly<Record<string, string | undefined>>) {
    this.#protocol = protocol;
    this.entries = Object.fromEntries(
      Object.entries(entries).filter((entry): entry is [string, string] => entry[1] !== undefined),
    );
  }

  blockFor(call: PendingCall): Buffer {
    if (call.delayed) return this.#encode(call.deadline - performance.now(), call.metadata);
    if (call.metadata !== undefined) return this.#encode(call.timeoutMs, call.metadata);
    if (this.#block === undefined || call.timeoutMs !== this.#timeoutMs) {
      this.#timeoutMs = call.timeoutMs;
      this.#block = this.#encode(call.timeoutMs, undefined);
    }
    return this.#block;
  }

  #encode(timeoutMs: number, metadata: HeaderEntries | undefined): Buffer {
    const timeout = String(Math.max(1, Math.ceil(timeoutMs)));
    return encodeHeaderBlock(this.#protocol, {
      ...this.entries,
      [Header.timeout]: timeout,
      ...metadata,
    });
  }
}
