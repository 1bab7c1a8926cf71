/**
 * Generated code keeps a map in a plain object. It reads a struct key with `map[struct] = value`,
 * which merges all keys into "[object Object]", and writes one with `text.write(output)`, which
 * throws. Here such a key is text that lists the calls that write the struct.
 *
 * That code shows us neither the key nor its class, so the only hooks are `toString` on objects and
 * `write` on strings. Each is in place only while one message that has such a map is coded.
 */
import { invalid, mismatch } from '#wire';
import { fromInt64 } from './int64.js';

type Step = [method: string, ...args: unknown[]];
type Target = Record<string, (...args: unknown[]) => void>;

/** The names of a struct's `write`: later compilers use the symbol. */
const WRITE = ['write', Symbol.for('write')] as const;

const bytesAs = (encoding: BufferEncoding) => (value: unknown) => [
  value instanceof Uint8Array ? Buffer.from(value).toString(encoding) : value,
];
const asGiven = (...args: unknown[]): unknown[] => args;
const nothing = (): unknown[] => [];

/** For each call of a protocol, its arguments in one spelling that survives JSON. */
const STEPS: Record<string, (...args: unknown[]) => unknown[]> = {
  ...Object.fromEntries(
    ['FieldBegin', 'ListBegin', 'SetBegin', 'MapBegin', 'Bool', 'Byte', 'I16', 'I32'].map(
      (name) => [name, asGiven],
    ),
  ),
  ...Object.fromEntries(
    ['StructBegin', 'StructEnd', 'FieldEnd', 'FieldStop', 'ListEnd', 'SetEnd', 'MapEnd'].map(
      (name) => [name, nothing],
    ),
  ),
  String: bytesAs('utf8'),
  Binary: bytesAs('latin1'),
  // A string is the key of an inner map, or hex already.
  I64: (value) => [
    typeof value === 'string'
      ? value
      : `0x${BigInt.asUintN(64, BigInt(fromInt64(value) as bigint)).toString(16)}`,
  ],
  Double: (value) => [
    typeof value === 'number' ? [Object.is(value, -0) ? '-0' : String(value)] : value,
  ],
};

/** Stands in for a protocol, and keeps what is written. */
class Recorder {
  readonly steps: Step[] = [];

  static {
    for (const [name, spell] of Object.entries(STEPS)) {
      Reflect.set(this.prototype, `write${name}`, function (this: Recorder, ...args: unknown[]) {
        this.steps.push([name, ...spell(...args)]);
      });
    }
  }
}

function writerOf(value: unknown): ((output: object) => void) | undefined {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return undefined;
  const prototype = Object(Object.getPrototypeOf(value)) as Record<PropertyKey, unknown>;
  return WRITE.map((key) => prototype[key]).findLast(
    (write) => typeof write === 'function',
  ) as never;
}

/** The text that stands for `struct` as a key of a map. Equal structs give equal text. */
export function structKey(struct: object): string {
  const write = writerOf(struct);
  if (!write) throw new TypeError('structKey: expected an instance of a generated struct.');
  const recorder = new Recorder();
  const lock = makeKeysWritable();
  try {
    write.call(struct, recorder);
  } finally {
    lock();
  }
  return JSON.stringify(recorder.steps);
}

/** Writes the struct that `key` stands for. */
export function writeKey(key: string, output: object): void {
  if (!key.startsWith('[["StructBegin"]') || !key.endsWith('["StructEnd"]]')) {
    throw mismatch('a key from structKey()', key);
  }
  for (const [name, ...args] of JSON.parse(key) as Step[]) {
    if (name === 'Double' && Array.isArray(args[0])) args[0] = Number(args[0][0]);
    (output as Target)[`write${name}`]!(...args);
  }
}

function writeThis(this: string, output: object): void {
  writeKey(this, output);
}

/** Gives strings a `write`, until the returned function is called. */
export function makeKeysWritable(): () => void {
  const strings = String.prototype as unknown as Record<PropertyKey, unknown>;
  const before = WRITE.map((key) => strings[key]);
  // Undone by value and not by `delete`, which would slow down all string code in the process.
  const set = (key: PropertyKey, value: unknown): void =>
    void Object.defineProperty(strings, key, { value, writable: true, configurable: true });
  for (const key of WRITE) set(key, writeThis);
  return () => WRITE.forEach((key, index) => set(key, before[index]));
}

/** Makes a generated struct turn into its `structKey` where it is used as a key, until `end`. */
export class KeyNaming {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- put back by `end`
  readonly #toString = Object.prototype.toString;
  #unnamed = 0;

  constructor() {
    const name = (value: unknown): string => {
      if (!writerOf(value)) return this.#toString.call(value);
      this.#unnamed--;
      return structKey(value as object);
    };
    Object.prototype.toString = function (this: unknown) {
      return name(this);
    };
  }

  expect(keys: number): void {
    this.#unnamed += keys;
  }

  checkAllNamed(): void {
    if (this.#unnamed <= 0) return;
    throw invalid('the keys of a map would merge, since their class has a toString of its own');
  }

  end(): void {
    Object.prototype.toString = this.#toString;
  }
}
