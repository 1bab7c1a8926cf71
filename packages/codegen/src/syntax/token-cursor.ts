import type { Problems, Source } from './problems.js';
import { tokenize, type Token } from './lexer.js';

export interface SyntaxOptions {
  /**
   * Keeps a field id that is zero or negative, as Apache's `--allow-neg-keys` does. Default: false,
   * and such fields are numbered -1, -2 and so on, as by that compiler without the flag.
   */
  readonly allowNegKeys?: boolean;
}

/** Unwinds the parser to where it can go on. The problem itself has been reported. */
class Abandoned extends Error {}

/** The parser's place among the tokens, and its way past a syntax error. */
export class TokenCursor {
  current: Token;
  readonly problems: Problems;
  readonly options: SyntaxOptions;
  /** The words of everything that `attempt` gave up on. */
  readonly unread = new Set<string>();
  /** Whether the file has used syntax that only fbthrift has. */
  sawFbthrift = false;
  readonly #scan: () => Token;
  readonly #words: string[] = [];
  #previous: Token | undefined;
  readonly #following: Token[] = [];

  constructor(source: Source, problems: Problems, options: SyntaxOptions) {
    this.problems = problems;
    this.options = options;
    this.#scan = tokenize(source, problems);
    this.current = this.#scan();
  }

  get atEnd(): boolean {
    return this.current.kind === 'end';
  }

  next(): Token {
    const token = (this.#previous = this.current);
    if (token.kind === 'word') this.#words.push(token.text);
    this.current = this.#following.shift() ?? this.#scan();
    return token;
  }

  peek(distance = 1): Token {
    while (this.#following.length < distance) this.#following.push(this.#scan());
    return this.#following[distance - 1]!;
  }

  /** Whether the token that far ahead is this symbol. */
  precedes(symbol: string, distance = 1): boolean {
    const { kind, text } = this.peek(distance);
    return kind === 'symbol' && text === symbol;
  }

  /** Whether the current token is this keyword or symbol. */
  is(text: string): boolean {
    return this.current.text === text && this.current.kind !== 'string';
  }

  accept(text: string): boolean {
    const found = this.is(text);
    if (found) this.next();
    return found;
  }

  expect(text: string): void {
    if (!this.accept(text)) this.expected(`"${text}"`);
  }

  take(kind: Token['kind'], what: string): Token {
    return this.current.kind === kind ? this.next() : this.expected(what);
  }

  /** The source from `first` to the last token that was passed. */
  textFrom(first: Token): string {
    return first.source.text.slice(first.start, this.#previous?.end);
  }

  skipSeparator(): void {
    if (!this.accept(',')) this.accept(';');
  }

  expected(what: string, hint = ''): never {
    this.reportMissing(what, hint);
    throw new Abandoned();
  }

  reportMissing(what: string, hint = ''): void {
    const { kind, text } = this.current;
    if (kind === 'invalid') return;
    const found = this.atEnd ? 'the end of the file' : kind === 'string' ? 'a string' : `"${text}"`;
    const place = this.atEnd ? (this.#previous ?? this.current) : this.current;
    this.problems.error(place, `Expected ${what}, but found ${found}.${hint}`);
  }

  fail(token: Token, message: string): never {
    this.problems.error(token, message);
    throw new Abandoned();
  }

  /** Runs `parse`. After a syntax error, moves on by at least one token until `canResume`. */
  attempt(parse: () => void, canResume: () => boolean): void {
    const first = this.current;
    const mark = this.#words.length;
    try {
      parse();
    } catch (error) {
      if (!(error instanceof Abandoned)) throw error;
      if (this.current === first) this.next();
      while (!this.atEnd && !canResume()) this.next();
      for (const word of this.#words.splice(mark)) this.unread.add(word);
    }
  }
}
