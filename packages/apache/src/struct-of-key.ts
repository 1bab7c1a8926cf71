import { protocols, Reader, Writer } from '#wire';
import { restoreKeys } from './awkward-keys.js';
import { Input } from './input.js';
import { writeKey } from './key-text.js';
import { Output } from './output.js';

type Readable = Record<string | symbol, (input: Input) => void>;

const READ = Symbol.for('read');

/** The struct that a key of a map stands for. `Struct` is its generated class. */
export function structOfKey<Value extends object>(Struct: new () => Value, key: string): Value {
  const writer = new Writer(Buffer.allocUnsafe(key.length));
  const output = new Output(protocols.binary);
  output.begin(writer);
  try {
    writeKey(key, output);
  } finally {
    output.end();
  }
  const reader = new Reader();
  reader.reset(writer.buf, 0, writer.pos, false);
  const input = new Input(protocols.binary).begin(reader);
  const struct = new Struct();
  try {
    (struct as Readable)[READ in struct ? READ : 'read']!(input);
  } finally {
    input.end();
  }
  if (input.disguised) restoreKeys(struct);
  return struct;
}
