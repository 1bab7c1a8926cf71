import { errorText } from '#support';
import {
  detectProtocol,
  MessageType,
  Reader,
  type Failure,
  type HeaderEntries,
  type MessageHead,
} from '#wire';
import { deliverReply } from '../reply.js';
import type { Attempt, Target } from '../transport.js';
import { MAX_QUOTED_BYTES } from './status.js';

const reader = new Reader();
const head: MessageHead = { type: 0, seqId: 0, nameStart: 0, nameEnd: 0, strict: true };

/** Reads the body of a response with status 200. An answer ends `attempt`; a failure is returned. */
export function deliverBody(
  attempt: Attempt,
  body: Buffer,
  entries: HeaderEntries,
  { dialect, settings }: Target,
): Failure | undefined {
  const { protocol } = dialect;
  const found = detectProtocol(body);
  if (found === undefined) {
    const start = JSON.stringify(body.toString('utf8', 0, MAX_QUOTED_BYTES));
    return unreadable(`is no Thrift message, but ${start}. Is "http.path" right?`);
  }
  if (found !== protocol) return unreadable(`is in protocol "${found.name}". Set "protocol".`);
  reader.reset(body, 0, body.length, false);
  reader.maxDepth = settings.limits.maxDepth;
  try {
    protocol.readMessageBegin(reader, head);
  } catch (error) {
    return unreadable(`is no Thrift message: ${errorText(error)}`);
  }
  const failed = head.type === MessageType.exception;
  if (!failed && head.type !== MessageType.reply) return unreadable('is a request, not a reply.');
  // A server that could not read a request answers with an exception that has sequence id 0.
  if (head.seqId !== attempt.seqId && !(failed && head.seqId === 0)) {
    return unreadable(`has sequence id ${head.seqId}, and the call had ${attempt.seqId}.`);
  }
  const failure = deliverReply(attempt, head.type, reader, protocol, entries, performance.now());
  reader.release();
  return failure;
}

function unreadable(what: string): Failure {
  return { code: 'INVALID_DATA', message: `The response ${what}`, executed: 'maybe' };
}
