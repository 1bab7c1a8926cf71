/** What `Dialect` and `Inbox` replace, for the callers that have yet to use those. */
import type { Dialect, TransportName } from './dialects/dialect.js';
import { dialectOf, type DialectChoice } from './dialects/dialects.js';
import type { Control, HeaderEntries } from './dialects/extensions.js';
import { Inbox } from './dialects/inbox.js';
import type { FrameLimits } from './io/frame-reader.js';
import type { Outbox } from './io/outbox.js';
import type { Reader } from './io/reader.js';
import type { Writer } from './io/writer.js';
import type { ProtocolName } from './protocol/protocol.js';

export { encodeHeaderBlock, decodeHeaderBlock } from './dialects/theader-block.js';

const framed = dialectOf({ transport: 'framed', protocol: 'binary' });
const header = dialectOf({ transport: 'header', protocol: 'binary' });

export const beginFrame = (writer: Writer): void => framed.begin(writer, 0);
export const beginHeaderFrame = (writer: Writer, seqId: number, block: Uint8Array): void =>
  header.begin(writer, seqId, block);
export const endFrame = (writer: Writer, start: number, toFollow = 0): void =>
  framed.end(writer, start, toFollow);
export const sendControl = (
  outbox: Outbox,
  control: Control,
  entries?: HeaderEntries,
  seqId?: number,
): void => header.sendControl(outbox, control, entries, seqId);

export class FrameReader extends Inbox {
  constructor(limits: FrameLimits, choice?: DialectChoice) {
    super(limits, choice && dialectOf({ ...choice, protocol: choice.protocol ?? 'binary' }));
  }

  get transport(): TransportName | undefined {
    return (this.envelope.dialect as Dialect | undefined)?.transport;
  }

  get protocol(): ProtocolName | undefined {
    if (this.transport === 'header') return undefined;
    return (this.envelope.dialect as Dialect | undefined)?.protocol.name;
  }
}

export class HeaderReader {
  seqId = 0;
  block!: { protocol: ProtocolName; entries: HeaderEntries };

  read(frames: FrameReader): boolean {
    const hasPayload = frames.open();
    const { seqId, dialect, entries } = frames.envelope;
    this.seqId = seqId;
    if (this.block?.entries !== entries) this.block = { protocol: dialect.protocol.name, entries };
    return hasPayload;
  }

  openPayload(frames: FrameReader, reader: Reader, maxMessageBytes: number): void {
    frames.readPayload(reader, maxMessageBytes);
  }
}
