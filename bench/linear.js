// Whether ten times the message costs ten times the time and memory when it comes in small chunks.
// The chunks go straight to the frame reader, since a socket would join them.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { getHeapStatistics } from 'node:v8';
import { loadIdlText } from '../packages/codegen/dist/internal.js';
import * as wire from '../packages/wire/dist/internal.js';
import { startNode } from '../test/kit/index.js';
import { figure, median, printTable } from './table.js';

const SIZES = [1_600_000, 16_000_000];
/** What one Ethernet packet carries. */
const CHUNK_BYTES = 1460;
const ROUNDS = 3;
const LIMITS = { maxMessageBytes: 100 * 2 ** 20, maxDepth: 64 };
const { binary } = wire.protocols;

const VALUES = {
  'list<i32>': (bytes) => Array.from({ length: bytes / 4 }, (_, i) => i),
  binary: (bytes) => Buffer.alloc(bytes, 'thrift'),
};

function encode(codec, transport, value) {
  const writer = new wire.Writer(Buffer.alloc(64));
  const dialect = wire.dialectOf({ transport, protocol: 'binary' });
  dialect.begin(writer, 1);
  binary.writeMessageBegin(writer, Buffer.from('put'), wire.MessageType.call, 1);
  codec.writeArgs(writer, [value]);
  dialect.end(writer, 0);
  return writer.buf.subarray(0, writer.pos);
}

/** `sample` is called wherever memory can have grown. */
function receive(codec, message, sample) {
  const frames = new wire.Inbox(LIMITS);
  const chunk = Buffer.alloc(CHUNK_BYTES);
  for (let pos = 0; pos < message.length; pos += CHUNK_BYTES) {
    frames.push(chunk, message.copy(chunk, 0, pos));
    const whole = frames.next();
    sample();
    if (!whole) continue;
    const reader = new wire.Reader();
    reader.reset(frames.buf, frames.start, frames.end, frames.owned);
    binary.readMessageBegin(reader, {});
    const [value] = codec.readArgs(reader);
    sample();
    return value;
  }
  throw new Error('The message did not end.');
}

function measure(type, transport, size) {
  const { Store } = loadIdlText(`service Store { void put(1: ${type} value) }`);
  const codec = wire.methodCodec(Store, Store.schema.methods[0], 'binary');
  const value = VALUES[type](size);
  const message = encode(codec, transport, value);
  const timed = (sample) => {
    // The second collection waits for the first to have freed its buffers.
    globalThis.gc();
    globalThis.gc();
    sample();
    const start = performance.now();
    const received = receive(codec, message, sample);
    const ms = performance.now() - start;
    assert.deepEqual(received, value);
    return ms;
  };
  // The first pass warms up. Memory has a pass of its own, since reading it takes time.
  const times = Array.from({ length: ROUNDS + 1 }, () => timed(() => {})).slice(1);
  const used = [];
  timed(() => {
    const { used_heap_size: heap, external_memory: buffers } = getHeapStatistics();
    used.push(heap + buffers);
  });
  return { ms: median(times), megabytes: (Math.max(...used) - used[0]) / 1e6 };
}

export async function run() {
  const rows = [];
  for (const type of Object.keys(VALUES)) {
    for (const transport of ['framed', 'buffered']) {
      const child = startNode(new URL(import.meta.url), [type, transport], {
        execArgv: ['--expose-gc'],
      });
      const [small, large] = await child.waitForMessage(undefined, { timeoutMs: 120_000 });
      rows.push({
        Value: type,
        Transport: transport,
        '1.6 MB, ms': figure(small.ms),
        '16 MB, ms': figure(large.ms),
        'Time ratio': figure(large.ms / small.ms),
        '1.6 MB, peak MB': figure(small.megabytes),
        '16 MB, peak MB': figure(large.megabytes),
        'Memory ratio': figure(large.megabytes / small.megabytes),
      });
    }
  }
  const title = `One message in chunks of ${CHUNK_BYTES} bytes: linear is a ratio of 10, quadratic 100`;
  printTable(title, rows);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [type, transport] = process.argv.slice(2);
  process.send(SIZES.map((size) => measure(type, transport, size)));
}
