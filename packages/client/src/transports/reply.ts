import { errorText } from '#support';
import {
  fromApplicationException,
  MessageType,
  WireError,
  type Failure,
  type HeaderEntries,
  type Protocol,
  type Reader,
} from '#wire';
import type { Attempt } from './transport.js';

/**
 * Reads the message body that `reader` is at. An answer ends `attempt`. A failure is returned, for
 * the transport to fail the attempt with.
 */
export function deliverReply(
  attempt: Attempt,
  type: number,
  reader: Reader,
  protocol: Protocol,
  entries: HeaderEntries | undefined,
  now: number,
): Failure | undefined {
  let result: unknown;
  try {
    if (type === MessageType.exception) {
      const exception = protocol.readApplicationException(reader);
      return fromApplicationException(exception, attempt.seqId, entries, attempt.call.plan.name);
    }
    const { codec, nullable } = attempt.call.plan;
    result = codec.readResult(reader, nullable);
  } catch (cause) {
    return {
      code: cause instanceof WireError ? cause.code : 'INVALID_DATA',
      message: `The reply does not fit the IDL: ${errorText(cause)}`,
      executed: type === MessageType.reply ? 'yes' : 'maybe',
      cause,
    };
  }
  attempt.succeed(result, now);
  return undefined;
}

/** Without control frames, this refusal is how one of our servers says that it drains. */
export function meansDraining({ code, executed }: Failure): boolean {
  return code === 'UNAVAILABLE' && executed === 'no';
}
