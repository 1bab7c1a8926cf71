import { errorText } from '#support';
import {
  fromApplicationException,
  MessageType,
  Thrown,
  WireError,
  type HeaderEntries,
  type Protocol,
  type Reader,
} from '#wire';
import type { PendingCall } from '../call/pending-call.js';

/** Ends the attempt of `call` with the message body that `reader` is at. */
export function deliverReply(
  call: PendingCall,
  type: number,
  reader: Reader,
  protocol: Protocol,
  entries: HeaderEntries | undefined,
  now: number,
): void {
  let result: unknown;
  try {
    if (type === MessageType.exception) {
      const exception = protocol.readApplicationException(reader);
      return call.failAttempt(fromApplicationException(exception, call.seqId, entries));
    }
    result = call.plan.codec.readResult(reader);
  } catch (cause) {
    return call.failAttempt({
      code: cause instanceof WireError ? cause.code : 'INVALID_DATA',
      message: `The reply does not fit the IDL: ${errorText(cause)}`,
      executed: type === MessageType.reply ? 'yes' : 'maybe',
      cause,
    });
  }
  if (result instanceof Thrown) call.throwDeclared(result.error, now);
  else call.succeed(result, now);
}
