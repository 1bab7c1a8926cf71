import { NO_BYTES, type Reader } from '../io/reader.js';
import { truncated } from '../io/wire-error.js';
import { DEFAULT_MAX_DEPTH, Writer } from '../io/writer.js';
import { binary, BINARY_VERSION } from './binary.js';
import { compact, COMPACT_ID } from './compact.js';
import { jsonReader } from './json-reader.js';
import { JsonScanner } from './json-scanner.js';
import { skipString } from './json-strings.js';
import { isSpace, JSON_VERSION, OPEN_BRACKET, ZERO } from './json-syntax.js';
import { jsonWriter } from './json-writer.js';
import {
  noDelimiter,
  type Delimiters,
  type Encoding,
  type Protocol,
  type ProtocolName,
} from './protocol.js';
import { Scanner } from './scanner.js';
import { transcode, type Transcoding } from './transcode.js';
import { WireType } from './wire-type.js';

/** The fields of TApplicationException. */
const MESSAGE_FIELD = 1;
const TYPE_FIELD = 2;

const NO_DELIMITERS: Delimiters = {
  writeMessageEnd: noDelimiter,
  writeStructBegin: noDelimiter,
  writeFieldEnd: noDelimiter,
  writeElementBegin: noDelimiter,
  writeListEnd: noDelimiter,
  writeKeyBegin: noDelimiter,
  writeKeyEnd: noDelimiter,
  writeMapEnd: noDelimiter,
  readMessageEnd: noDelimiter,
  readStructBegin: noDelimiter,
  readFieldEnd: noDelimiter,
  readElementBegin: noDelimiter,
  readListEnd: noDelimiter,
  readKeyBegin: noDelimiter,
  readKeyEnd: noDelimiter,
  readMapEnd: noDelimiter,
};

function binaryProtocol(name: 'binary' | 'compact', encoding: Encoding): Protocol {
  const limits = { maxDepth: DEFAULT_MAX_DEPTH };
  const scanner = new Scanner(name, limits);
  return protocolOf({
    name,
    ...NO_DELIMITERS,
    ...encoding,
    scanner: (ofConnection) => new Scanner(name, ofConnection),
    skip(r, type, depth) {
      limits.maxDepth = r.maxDepth;
      scanner.begin(type, depth);
      if (!scanner.scan(r.buf, r.pos, r.end)) throw truncated();
      r.pos += scanner.size;
    },
  });
}

function jsonProtocol(): Protocol {
  const skipping: Transcoding = { from: jsonReader, to: undefined, copyString: skipString };
  const nowhere = new Writer(NO_BYTES);
  return protocolOf({
    name: 'json',
    ...jsonWriter,
    ...jsonReader,
    scanner: () => new JsonScanner(),
    skip: (r, type, depth) => transcode(skipping, r, nowhere, type, depth),
  });
}

/** Adds what is the same for every encoding. */
function protocolOf(
  encoding: Encoding & Delimiters & Pick<Protocol, 'name' | 'scanner' | 'skip'>,
): Protocol {
  function skipField(r: Reader, type: number, depth: number): void {
    if (type === WireType.bool) encoding.readBoolField(r);
    else encoding.skip(r, type, depth);
  }

  return {
    ...encoding,
    skipField,
    writeApplicationException(w, type, message) {
      encoding.writeStructBegin(w);
      encoding.writeFieldBegin(w, WireType.string, MESSAGE_FIELD, 0);
      encoding.writeString(w, message);
      encoding.writeFieldEnd(w);
      encoding.writeFieldBegin(w, WireType.i32, TYPE_FIELD, MESSAGE_FIELD);
      encoding.writeI32(w, type);
      encoding.writeFieldEnd(w);
      encoding.writeFieldStop(w);
      encoding.writeMessageEnd(w);
    },
    readApplicationException(r) {
      const exception = { type: 0, message: '' };
      encoding.readStructBegin(r);
      for (let id = 0, type; (type = encoding.readFieldBegin(r, id)) !== WireType.stop;) {
        id = r.fieldId;
        if (id === MESSAGE_FIELD && type === WireType.string) {
          exception.message = encoding.readString(r);
        } else if (id === TYPE_FIELD && type === WireType.i32) {
          exception.type = encoding.readI32(r);
        } else skipField(r, type, 1);
        encoding.readFieldEnd(r);
      }
      encoding.readMessageEnd(r);
      return exception;
    },
  };
}

export const protocols: Readonly<Record<ProtocolName, Protocol>> = {
  binary: binaryProtocol('binary', binary),
  compact: binaryProtocol('compact', compact),
  json: jsonProtocol(),
};

/** The protocol whose versioned header starts with the two bytes at `pos`. */
export function protocolAt(buf: Buffer, pos: number): ProtocolName | undefined {
  const first = buf[pos];
  const second = buf[pos + 1];
  if (first === COMPACT_ID) return 'compact';
  if (first === OPEN_BRACKET && (second === ZERO + JSON_VERSION || isSpace(second))) return 'json';
  return first === BINARY_VERSION >> 8 && second === (BINARY_VERSION & 0xff) ? 'binary' : undefined;
}

/** The protocol of a whole message with nothing around it, such as the body of an HTTP request. */
export function detectProtocol(message: Buffer): Protocol | undefined {
  // The old binary header starts with the high bytes of its name's length.
  if (message[0] === 0 && message[1] === 0) return protocols.binary;
  let start = 0;
  while (isSpace(message[start])) start++;
  const name = protocolAt(message, start);
  return name !== undefined && (start === 0 || name === 'json') ? protocols[name] : undefined;
}
