/** What generated functions find under `this`, in place of their own Client and Processor. */
import { MessageType, Reader, type Protocol } from '#wire';
import type { GeneratedMethod } from './generated-methods.js';
import { Input } from './input.js';
import { Output } from './output.js';
import type { Callback } from './service-types.js';

const SEQ_ID = 'call';

/** At a struct with no fields, which is the same byte in both protocols. */
export function emptyStruct(): Reader {
  const reader = new Reader();
  reader.reset(Buffer.of(0), 0, 1, false);
  return reader;
}

/** Runs one method's generated functions, each to its end before it returns. */
export class StandIns {
  readonly input: Input;
  readonly output: Output;
  readonly #method: GeneratedMethod;
  readonly #client: object;
  readonly #processor: object;
  /** The arguments that generated code has called back with. */
  #given: unknown[] | undefined = undefined;
  #respond: Callback | undefined = undefined;

  constructor(method: GeneratedMethod, protocol: Protocol) {
    const output = (this.output = new Output(protocol));
    this.input = new Input(protocol);
    this.#method = method;
    const take = (...given: unknown[]): void => void (this.#given = given);
    this.#client = {
      output,
      pClass: function () {
        return output;
      },
      seqid: () => 0,
      // Inherited, so that it outlives the `delete` that follows each reply.
      _reqs: Object.create({ [SEQ_ID]: take }) as object,
    };
    // A length that no method has makes the Processor pass a callback, and use no promise.
    Object.defineProperty(take, 'length', { value: -1 });
    this.#processor = { _handler: { [method.name]: take } };
  }

  /** Writes the arguments to `output`. */
  send(args: readonly unknown[]): void {
    this.#method.send.apply(this.#client, args as unknown[]);
  }

  /** Reads a reply, as the arguments of a callback. */
  receive(r: Reader): [error?: unknown, result?: unknown] {
    this.#method.recv!.call(this.#client, this.input.begin(r), MessageType.reply, SEQ_ID);
    return this.#taken() as [];
  }

  /** Reads the arguments. Unless the method is oneway, a callback follows them. */
  process(r: Reader): unknown[] {
    this.#method.process.call(this.#processor, 0, this.input.begin(r), this.output);
    return this.#taken();
  }

  /** Writes a reply to `output`. The callback holds nothing of its call, so one serves for all. */
  respond(error: unknown, result?: unknown): void {
    (this.#respond ??= this.process(emptyStruct()).pop() as Callback)(error, result);
  }

  #taken(): unknown[] {
    const given = this.#given!;
    this.#given = undefined;
    return given;
  }
}
