/** Thrift's SASL negotiation, with the mechanism PLAIN (RFC 4616). Frames follow it. */
import type { Duplex } from 'node:stream';
import { invalid } from '../io/wire-error.js';
import { EndedEarly, readAhead } from './read-ahead.js';

export interface SaslLogin {
  readonly username: string;
  readonly password: string;
}

export type Verify = (login: SaslLogin) => Promise<boolean>;

/** The login or its mechanism was refused, by this end or by the peer. */
export class SaslRefusal extends Error {}

export const SaslStatus = { start: 1, ok: 2, bad: 3, error: 4, complete: 5 } as const;

/** A status and a length. */
export const SASL_HEAD_BYTES = 5;
/** Room for a signed token as the password. */
const MAX_PAYLOAD_BYTES = 64 * 1024;
/** What an error quotes of a peer's text. */
const MAX_QUOTED_BYTES = 200;

const MECHANISM = 'PLAIN';

interface SaslMessage {
  readonly status: number;
  readonly payload: Buffer;
  readonly taken: number;
}

function messageOf(status: number, text = ''): Buffer {
  const message = Buffer.from(`${'\0'.repeat(SASL_HEAD_BYTES)}${text}`);
  message[0] = status;
  message.writeUInt32BE(message.length - SASL_HEAD_BYTES, 1);
  return message;
}

function parseMessage(bytes: Buffer): SaslMessage | undefined {
  const status = bytes[0]!;
  if (status < SaslStatus.start || status > SaslStatus.complete) {
    throw invalid(`the peer's bytes (0x${bytes.toString('hex', 0, 4)}) are not a SASL message`);
  }
  if (bytes.length < SASL_HEAD_BYTES) return undefined;
  const length = bytes.readUInt32BE(1);
  if (length > MAX_PAYLOAD_BYTES) {
    throw invalid(`a SASL message of ${length} bytes is over the limit of ${MAX_PAYLOAD_BYTES}`);
  }
  const taken = SASL_HEAD_BYTES + length;
  if (bytes.length < taken) return undefined;
  return { status, payload: bytes.subarray(SASL_HEAD_BYTES, taken), taken };
}

const quoted = (text: Buffer): string => JSON.stringify(text.toString('utf8', 0, MAX_QUOTED_BYTES));

/** The client's side. Rejects with a `SaslRefusal` if the server says no. */
export async function logIn(stream: Duplex, { username, password }: SaslLogin): Promise<void> {
  const response = messageOf(SaslStatus.complete, `\0${username}\0${password}`);
  stream.write(Buffer.concat([messageOf(SaslStatus.start, MECHANISM), response]));
  const { status, payload } = await readAhead(stream, parseMessage);
  if (status === SaslStatus.complete) return;
  if (status !== SaslStatus.bad && status !== SaslStatus.error) {
    throw invalid('the server answered SASL PLAIN with a challenge');
  }
  throw new SaslRefusal(
    `The server refused the SASL login of ${JSON.stringify(username)}: ${quoted(payload)}`,
  );
}

/** Tells the peer `text`, which ends the negotiation. The caller closes the stream. */
export function refuse(stream: Duplex, text: string, logged: string): SaslRefusal {
  stream.write(messageOf(SaslStatus.bad, text));
  return new SaslRefusal(logged);
}

/** The server's side, on a stream whose first message is a `start`. */
export async function acceptLogin(stream: Duplex, verify: Verify): Promise<SaslLogin> {
  const { payload: mechanism } = await readAhead(stream, parseMessage);
  if (mechanism.toString() !== MECHANISM) {
    const asked =
      mechanism.toString() === 'GSSAPI' ? 'Kerberos (SASL GSSAPI)' : `SASL ${quoted(mechanism)}`;
    throw refuse(
      stream,
      'Only the mechanism PLAIN is supported.',
      `the peer speaks ${asked}, and only SASL PLAIN is supported`,
    );
  }
  // Java marks its response complete, and Python marks it ok.
  const { status, payload } = await readAhead(stream, parseMessage);
  const parts = payload.toString().split('\0');
  if ((status !== SaslStatus.ok && status !== SaslStatus.complete) || parts.length !== 3) {
    throw refuse(
      stream,
      'The PLAIN response is malformed.',
      'its SASL PLAIN response is malformed',
    );
  }
  // The first part is whom the user asks to act as, which nothing here grants.
  const login = { username: parts[1]!, password: parts[2]! };
  if (!(await verify(login))) {
    const logged = `the SASL login of ${quoted(Buffer.from(login.username))} was refused`;
    throw refuse(stream, 'The name or the password is wrong.', logged);
  }
  if (!stream.readable) throw stream.errored ?? new EndedEarly();
  stream.write(messageOf(SaslStatus.complete));
  return login;
}
