/** How a failed call travels: as a `TApplicationException`, which every Thrift client reads. */
import { isErrorCode, type ErrorCode, type Executed } from '#interface';
import { Header, type HeaderEntries } from '../dialects/extensions.js';

export interface Failure {
  readonly code: ErrorCode;
  readonly message: string;
  readonly executed: Executed;
  readonly cause?: unknown;
}

interface ApplicationException {
  readonly type: number;
  readonly message: string;
}

const UNKNOWN_METHOD = 1;
const INTERNAL_ERROR = 6;
const PROTOCOL_ERROR = 7;

/**
 * The text carries the code for callers without THeader. It ends with the request's sequence id
 * because a Java handler passes on an exception from a call that it made: with another call's id
 * in it, "executed: no" is not believed.
 */
export function toApplicationException(failure: Failure, seqId: number): ApplicationException {
  const { code, message, executed } = failure;
  const unreadable = code === 'INVALID_DATA' || code === 'TOO_LARGE';
  return {
    type: code === 'UNKNOWN_METHOD' ? UNKNOWN_METHOD : unreadable ? PROTOCOL_ERROR : INTERNAL_ERROR,
    message: `${code}: ${message} [call ${seqId}, executed: ${executed}]`,
  };
}

export function failureHeaders({ code, executed }: Failure): HeaderEntries {
  return { [Header.code]: code, [Header.executed]: executed };
}

const OUR_TEXT = /^([A-Z_]+): (.*) \[call (-?\d+), executed: (\w+)\]$/s;

export function fromApplicationException(
  { type, message }: ApplicationException,
  seqId: number,
  entries: HeaderEntries | undefined,
): Failure {
  const [, textCode, text, call, textExecuted] = OUR_TEXT.exec(message) ?? [];
  const ours = call === String(seqId);
  const code = entries?.[Header.code] ?? (ours ? textCode : undefined);
  if (code !== undefined) {
    const executed = entries?.[Header.executed] ?? textExecuted;
    return {
      code: isErrorCode(code) ? code : 'INTERNAL',
      message: ours ? text! : message,
      executed: executed === 'no' || executed === 'yes' ? executed : 'maybe',
    };
  }
  const said = message || `The server answered with application exception ${type}.`;
  if (type === UNKNOWN_METHOD) return { code: 'UNKNOWN_METHOD', message: said, executed: 'no' };
  const unreadable = type === PROTOCOL_ERROR;
  return { code: unreadable ? 'INVALID_DATA' : 'INTERNAL', message: said, executed: 'maybe' };
}
