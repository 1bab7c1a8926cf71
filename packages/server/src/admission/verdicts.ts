const MAX_ENTRIES = 1024;
const MAX_TEXT_LENGTH = 1024;

/** Remembers a costly test of callers' text, so that it runs once for each text, not each call. */
export class Verdicts {
  readonly #test: (text: string) => boolean;
  readonly #known = new Map<string, boolean>();

  constructor(test: (text: string) => boolean) {
    this.#test = test;
  }

  passes(text: string): boolean {
    let verdict = this.#known.get(text);
    if (verdict !== undefined) return verdict;
    verdict = this.#test(text);
    if (this.#known.size >= MAX_ENTRIES) this.#known.clear();
    if (text.length <= MAX_TEXT_LENGTH) this.#known.set(text, verdict);
    return verdict;
  }
}
