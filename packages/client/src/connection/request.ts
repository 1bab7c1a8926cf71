import { errorText } from '#support';
import {
  beginFrame,
  beginHeaderFrame,
  endFrame,
  LARGE_BYTES,
  MessageType,
  protocols,
  type Failure,
  type Outbox,
} from '#wire';
import type { PendingCall } from '../call/pending-call.js';
import type { Dialect } from './dialect.js';

/** Up to this size a loop copies faster than a call into `Buffer`. */
const LOOP_COPY_BYTES = 48;

/** Puts a call into the outbox, or nothing of it, with the reason. */
export function writeRequest(
  outbox: Outbox,
  dialect: Dialect,
  call: PendingCall,
  maxMessageBytes: number,
): Failure | undefined {
  const { plan, seqId, body, bodyStart, bodyEnd } = call;
  const writer = outbox.begin();
  const start = writer.pos;
  if (dialect.transport === 'header') {
    try {
      beginHeaderFrame(writer, seqId, call.headers!.blockFor(call));
    } catch (cause) {
      return { code: 'TOO_LARGE', message: errorText(cause), executed: 'no', cause };
    }
  } else if (dialect.transport === 'framed') {
    beginFrame(writer);
  }
  protocols[dialect.protocol].writeMessageBegin(
    writer,
    dialect.multiplexed ? plan.multiplexedName : plan.plainName,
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
  if (dialect.transport !== 'buffered') endFrame(writer, start, bodyBytes);
  if (bodyBytes >= LARGE_BYTES) {
    // It has a buffer of its own, and goes to the socket from there.
    call.bodyUsers++;
    outbox.append(body.subarray(bodyStart, bodyEnd), () => call.releaseBody());
    return undefined;
  }
  writer.reserve(bodyBytes);
  const { buf, pos } = writer;
  if (bodyBytes > LOOP_COPY_BYTES) body.copy(buf, pos, bodyStart, bodyEnd);
  else for (let i = 0; i < bodyBytes; i++) buf[pos + i] = body[bodyStart + i]!;
  writer.pos = pos + bodyBytes;
  outbox.commit();
  return undefined;
}
