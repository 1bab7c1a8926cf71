import { errorText } from '#support';
import { WireError, Writer, type Failure, type MessageLimits } from '#wire';
import type { Call } from './call.js';

/** A call in flight holds on to its slab, so slabs are small. */
const SLAB_BYTES = 16 * 1024;
const MIN_ROOM_BYTES = 512;

/** Slabs are filled once and never reused: the bytes of a call stay as they are while it lives. */
let idle: Writer | undefined;

/** Gives `call` its body, or says why its arguments cannot be sent. */
export function encodeArguments(
  call: Call,
  args: readonly unknown[],
  limits: Required<MessageLimits>,
): Failure | undefined {
  // Taken while in use, since a getter among the arguments could make a call of its own.
  const writer = idle ?? new Writer(Buffer.allocUnsafeSlow(SLAB_BYTES));
  idle = undefined;
  const { buf: slab, pos: slabPos } = writer;
  writer.start = slabPos;
  writer.maxDepth = limits.maxDepth;
  try {
    call.plan.codec.writeArgs(writer, args);
    call.body = writer.buf;
    call.bodyStart = writer.start;
    call.bodyEnd = writer.pos;
    return undefined;
  } catch (cause) {
    writer.pos = writer.start;
    const code = cause instanceof WireError ? cause.code : 'INVALID_DATA';
    return { code, message: errorText(cause), executed: 'no', cause };
  } finally {
    if (writer.capacity > SLAB_BYTES) {
      // The arguments outgrew the slab, which the next call can go on with.
      writer.use(slab);
      writer.pos = slabPos;
    }
    if (SLAB_BYTES - writer.pos < MIN_ROOM_BYTES) writer.use(Buffer.allocUnsafeSlow(SLAB_BYTES));
    idle = writer;
  }
}
