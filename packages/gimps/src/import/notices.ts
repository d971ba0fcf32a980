/** What an import says of the lines that were sound, but not kept whole. It stays short, whatever the file holds. */

const MAX_NAMED = 12;

class Lines {
  #count = 0;
  #first = 0;

  add(line: number): void {
    if (this.#count++ === 0) this.#first = line;
  }

  get words(): string | undefined {
    if (this.#count === 0) return undefined;
    return this.#count === 1 ? `line ${this.#first}` : `${this.#count} lines, from line ${this.#first}`;
  }
}

class Names {
  readonly #names = new Set<string>();
  #hasMore = false;

  add(name: string): void {
    if (this.#names.size < MAX_NAMED) this.#names.add(name);
    else this.#hasMore ||= !this.#names.has(name);
  }

  get words(): string {
    return [...this.#names, ...(this.#hasMore ? ["and more"] : [])].join(", ");
  }
}

export class Notices {
  /** Lines whose lower levels were not taken as searched. */
  readonly unassumed = new Lines();
  /** Columns and values that mean nothing here. */
  readonly unread = new Names();
  /** Numbers that are called prime, and are no known primes. */
  readonly claimed = new Names();
  readonly #passed = new Map<string, Lines>();

  pass(line: number, why: string): void {
    const lines = this.#passed.get(why) ?? new Lines();
    this.#passed.set(why, lines);
    lines.add(line);
  }

  sentences(assumeOption: string): string[] {
    const [unassumed, unread, claimed] = [this.unassumed.words, this.unread.words, this.claimed.words];
    return [
      ...Array.from(this.#passed, ([why, { words }]) => `Passed over ${words}: ${why}.`),
      unread && `Not understood, and left out: ${unread}.`,
      unassumed &&
        `The lower levels of ${unassumed}${unassumed.includes(",") ? "," : ""} are not assumed to be searched. ` +
          `If they are, give ${assumeOption}.`,
      claimed && `Called prime, but no known prime: ${claimed}. That is kept as a claim, and settles nothing.`,
    ].filter((sentence): sentence is string => Boolean(sentence));
  }
}
