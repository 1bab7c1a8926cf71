import { errorText } from '#support';
import { LARGE_BYTES, MessageType, type Failure, type Outbox } from '#wire';
import type { Attempt, Target } from '../transport.js';

/** Up to this size a loop copies faster than a call into `Buffer`. */
const LOOP_COPY_BYTES = 48;

/** Puts a request into the outbox, or nothing of it, with the reason. */
export function writeRequest(
  outbox: Outbox,
  { dialect, multiplexed }: Target,
  attempt: Attempt,
  maxMessageBytes: number,
): Failure | undefined {
  const { call, seqId } = attempt;
  const { plan, body, bodyStart, bodyEnd } = call;
  const writer = outbox.begin(!call.alone);
  const start = writer.pos;
  try {
    dialect.begin(writer, seqId, dialect.carriesMeta ? attempt.meta(dialect) : undefined);
  } catch (cause) {
    return { code: 'TOO_LARGE', message: errorText(cause), executed: 'no', cause };
  }
  dialect.protocol.writeMessageBegin(
    writer,
    multiplexed ? plan.multiplexedName : plan.plainName,
    plan.oneway ? MessageType.oneway : MessageType.call,
    seqId,
  );

  const bodyBytes = bodyEnd - bodyStart;
  const bytes = writer.pos - start + bodyBytes;
  if (bytes > maxMessageBytes) {
    writer.pos = start;
    const message = `The request takes ${bytes} bytes, and the limit is ${maxMessageBytes} (limits.maxMessageBytes).`;
    return { code: 'TOO_LARGE', message, executed: 'no' };
  }
  if (bodyBytes >= LARGE_BYTES && !dialect.transforms) {
    // It has a buffer of its own, and goes to the socket from there.
    dialect.end(writer, start, bodyBytes);
    outbox.append(body.subarray(bodyStart, bodyEnd), call.holdBody());
    return undefined;
  }
  writer.reserve(bodyBytes);
  const { buf, pos } = writer;
  if (bodyBytes > LOOP_COPY_BYTES) body.copy(buf, pos, bodyStart, bodyEnd);
  else for (let i = 0; i < bodyBytes; i++) buf[pos + i] = body[bodyStart + i]!;
  writer.pos = pos + bodyBytes;
  dialect.end(writer, start);
  outbox.commit();
  return undefined;
}
