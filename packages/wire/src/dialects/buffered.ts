import { tooLarge, type FrameLimits, type Framing } from '../io/frame-reader.js';
import type { MessageScanner } from '../protocol/protocol.js';
import { Dialect } from './dialect.js';
import { foreignProtocol } from './foreign.js';

/** Finds a message's end by walking it. */
class ScannedFraming implements Framing {
  readonly prefixBytes = 0;
  size = 0;
  readonly #scanner: MessageScanner;
  readonly #limits: FrameLimits;

  constructor(scanner: MessageScanner, limits: FrameLimits) {
    this.#limits = limits;
    this.#scanner = scanner;
    this.#scanner.beginMessage();
  }

  measure(buf: Buffer, pos: number, end: number): boolean {
    const scanner = this.#scanner;
    let whole: boolean;
    try {
      whole = scanner.scan(buf, pos, end);
    } catch (error) {
      throw foreignProtocol(buf.subarray(pos, end)) ?? error;
    }
    const size = (this.size = scanner.size);
    if (size > this.#limits.maxMessageBytes) throw tooLarge(`at least ${size}`, this.#limits);
    if (whole) scanner.beginMessage();
    return whole;
  }
}

/** Messages one after another, with nothing around them. */
export class BufferedDialect extends Dialect {
  readonly transport = 'buffered';

  begin(): void {}

  end(): void {}

  framing(limits: FrameLimits): Framing {
    return new ScannedFraming(this.protocol.scanner(limits), limits);
  }
}
