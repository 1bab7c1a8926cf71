import { invalid } from '../io/wire-error.js';
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  isSpace,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from './json-syntax.js';
import type { MessageScanner } from './protocol.js';

/** Finds where an unframed JSON message ends, by counting the brackets outside its strings. */
export class JsonScanner implements MessageScanner {
  size = 0;
  #offset = 0;
  #open = 0;
  #inString = false;

  beginMessage(): void {
    this.#offset = this.#open = 0;
    this.#inString = false;
  }

  scan(buf: Buffer, start: number, end: number): boolean {
    let pos = start + this.#offset;
    let open = this.#open;
    let inString = this.#inString;
    while (pos < end) {
      const byte = buf[pos++]!;
      if (inString) {
        if (byte === BACKSLASH) pos++;
        else if (byte === QUOTE) inString = false;
      } else if (open === 0) {
        if (byte === OPEN_BRACKET) open++;
        else if (!isSpace(byte))
          throw invalid("the message does not start with the JSON protocol's '['");
      } else if (byte === QUOTE) {
        inString = true;
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        open++;
      } else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --open === 0) {
        this.size = pos - start;
        return true;
      }
    }
    this.#offset = pos - start;
    this.#open = open;
    this.#inString = inString;
    this.size = this.#offset + Math.max(open, 1);
    return false;
  }
}
