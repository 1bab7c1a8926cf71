import { isErrorCode, type ErrorCode } from '#interface';
import { Header, type Failure, type HeaderEntries } from '#wire';

/** Statuses by which a server or a proxy turns a request down before any handler sees it. */
const REFUSALS: Readonly<Record<number, ErrorCode>> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'UNKNOWN_METHOD',
  405: 'UNKNOWN_METHOD',
  413: 'TOO_LARGE',
  415: 'INVALID_DATA',
  429: 'OVERLOADED',
  431: 'TOO_LARGE',
};

const HINTS: Readonly<Record<number, string>> = {
  401: ' Give credentials in "sasl" or "http.headers".',
  404: ' Is "http.path" right?',
  405: ' Is "http.path" right?',
};

const GATEWAY_FAILURES = [502, 503, 504];

/** An error page may be long, and only its start says anything. */
export const MAX_QUOTED_BYTES = 200;

/** What a status other than 200 means for the call. Only our own headers vouch for more. */
export function statusFailure(status: number, entries: HeaderEntries, body: Buffer): Failure {
  const text = body.toString('utf8', 0, MAX_QUOTED_BYTES).trim();
  const { STATUS_CODES } = process.getBuiltinModule('node:http');
  const named = `${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const quoted = text === '' ? '' : `: ${JSON.stringify(text)}`;
  const message = `The server answered with HTTP status ${named}${quoted}.${HINTS[status] ?? ''}`;
  const ours = entries[Header.code];
  if (isErrorCode(ours) && entries[Header.executed] === 'no') {
    return { code: ours, message, executed: 'no' };
  }
  const refusal = REFUSALS[status];
  if (refusal !== undefined) return { code: refusal, message, executed: 'no' };
  const code = GATEWAY_FAILURES.includes(status) ? 'UNAVAILABLE' : 'INTERNAL';
  return { code, message, executed: 'maybe' };
}
