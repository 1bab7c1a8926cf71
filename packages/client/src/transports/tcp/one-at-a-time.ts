import { MessageType, WireError, type CallTable, type MessageHead } from '#wire';
import type { Attempt } from '../transport.js';

/** Which replies are due on a connection that carries one call at a time. Any other is a fault. */
export class OneAtATime {
  readonly #attempts: CallTable<Attempt>;
  /** The lowest and highest id of the oneway calls since the last reply, which a server may refuse. */
  #onewayIds: [number, number] | undefined;
  /** The id of a call that was given up, whose reply must come before the next call is written. */
  #discarding: number | undefined;

  constructor(attempts: CallTable<Attempt>) {
    this.#attempts = attempts;
  }

  get free(): boolean {
    return this.#attempts.size === 0 && this.#discarding === undefined;
  }

  sentOneway(seqId: number): void {
    const [lowest, highest] = this.#onewayIds ?? [seqId, seqId];
    this.#onewayIds = [Math.min(lowest, seqId), Math.max(highest, seqId)];
  }

  discard(seqId: number): void {
    this.#discarding = seqId;
  }

  /** The attempt that a reply is for, or `undefined` if the reply is to be dropped. */
  attemptOf({ type, seqId }: MessageHead): Attempt | undefined {
    // A server that could not read a request answers with an exception that has sequence id 0.
    const unnumbered = type === MessageType.exception && seqId === 0;
    const attempt = unnumbered ? this.#attempts.list()[0] : this.#attempts.get(seqId);
    if (attempt !== undefined || unnumbered || seqId === this.#discarding) {
      this.#onewayIds = this.#discarding = undefined;
      return attempt;
    }
    const [lowest, highest] = this.#onewayIds ?? [1, 0];
    const expected = this.#attempts.list()[0]?.seqId ?? this.#discarding;
    if (expected === undefined || (seqId >= lowest && seqId <= highest)) return undefined;
    const message = `The reply has the sequence id ${seqId}, and the call had ${expected}.`;
    throw new WireError('INVALID_DATA', message);
  }
}
