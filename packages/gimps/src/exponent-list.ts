/**
 * A file of exponents: one a line, a table or JSON with an `exponent` or `p` column, or work lines.
 * A line that may have been meant as an exponent is never passed over, as its factors would then be missed in silence.
 */
import {
  type Form,
  formsNamedIn,
  InputError,
  parseExponentRange,
  primeTester,
  type Range,
  withoutLetters,
} from "@mfleet/math";
import { OtherForm, readExponent } from "./import/facts.ts";
import { COMMENT, cellsOf, type Header, readHeader } from "./import/tables.ts";
import { lineError, type NumberedLine, quoted, requireShort, streamLines } from "./lines.ts";
import { MAX_LISTED_EXPONENTS, MAX_LISTED_RANGES, TOO_MANY_RANGES } from "./list-limits.ts";
import { readWorkLine } from "./work-syntax.ts";

/** A prime exponent, or all the primes of a range. */
export type Listed = bigint | Range;
export type ListedBatches = AsyncIterable<readonly Listed[]> | Iterable<readonly Listed[]>;

/** So many lines may stand above a table's header. */
const MAX_TITLE_LINES = 10;

const DIGITS = /^\d{1,19}$/;
const SAYS_NOTHING = /^[^\p{L}\p{N}]*$|^\[Worker #\d+\]$/u;
/** Thousands, with the same mark between each. A lone dot could be a decimal point, and is not taken. */
const THOUSANDS = /^([MW]?)(\d{1,3}(?:([,\s'’_])\d{3}(?:\3\d{3})*|(?:\.\d{3}){2,}))(?:\.0{1,2}|,0{1,2})?$/i;
const OPENS_JSON = /^(?:\{|\[\s*(?:$|[{"\d\]]))/;
/** An exponent's field with its value, any other string, or a bracket. */
const JSON_TOKEN = /"(?:exponent|p)"\s*:\s*(?:"([^"]*)"|([^\s,}]*))|"(?:[^"\\]|\\.)*"|[{}[\]]/gi;
const WORK_LINE = /^[a-z]\w*\s*=/i;
/** `PRP=`, `Pfactor=` and their like, for 1 * 2^p - 1. */
const TEST_LINE = /^(?:PRP(?:DC)?|Pfactor|Pminus1)=(?:(?:N\/A|[0-9a-f]{32}),)?1,2,(\d+),-1(?:,|$)/i;

/** Checks the items of one list, however they were given, and holds it to its limits. */
export class ListChecker {
  readonly #form: Form;
  readonly #isPrime = primeTester();
  #exponents = 0;
  #ranges = 0;

  constructor(form: Form) {
    this.#form = form;
  }

  get isEmpty(): boolean {
    return this.#exponents + this.#ranges === 0;
  }

  /** A range of one must be a prime. */
  ofRange(range: Range): Listed {
    if (range.from === range.to) return this.ofText(`${range.from}`);
    if (++this.#ranges > MAX_LISTED_RANGES) throw new InputError(TOO_MANY_RANGES);
    return range;
  }

  ofText(text: string): bigint {
    const p = this.#primeOf(text);
    if (++this.#exponents > MAX_LISTED_EXPONENTS)
      throw new InputError(`a list holds at most ${MAX_LISTED_EXPONENTS} exponents`);
    return p;
  }

  #primeOf(text: string): bigint {
    const p = DIGITS.test(text) ? BigInt(text) : 0n;
    if (p >= this.#form.firstExponent && this.#isPrime(p)) return p;
    const [, letter, grouped] = THOUSANDS.exec(text) ?? [];
    return readExponent(this.#form, grouped ? letter + grouped.replace(/\D/g, "") : text, this.#isPrime);
  }
}

/** Without a comment, quotes, or the empty cells that a spreadsheet adds. */
const bareOf = (content: string): string =>
  (content.split(COMMENT, 1)[0] ?? "")
    .replace(/^[\s,;|]+|[\s,;|]+$/g, "")
    .replace(/^=?(["'])(.*)\1$|^'/, "$2")
    .trim();

export class ExponentListReader {
  readonly #form: Form;
  readonly #checker: ListChecker;
  #header?: Header;
  #json?: "values" | "objects";
  /** JSON's brackets that are still open, outermost first. */
  readonly #brackets: string[] = [];
  /** Since the outermost object began. */
  #hasExponent = false;
  /** Lines before the first exponent that could not be read. A header below them shows them to be a title. */
  #doubts: (NumberedLine & { readonly error: InputError })[] = [];
  readonly #titleLines: number[] = [];
  #hasWorkLines = false;

  constructor(form: Form) {
    this.#form = form;
    this.#checker = new ListChecker(form);
  }

  /** A line that is not understood is an InputError that names it, and so is a file with no exponent. */
  async *readAll(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Listed[]> {
    for await (const lines of streamLines(bytes)) {
      const batch: Listed[] = [];
      for (const line of lines) this.#take(line, batch);
      yield batch;
    }
    this.#settleDoubts();
    if (this.#brackets.length > 0) throw new InputError("its JSON is cut short");
    if (this.#checker.isEmpty) throw new InputError("no line holds an exponent");
  }

  /** Sentences on what was read but not used. */
  notices(): string[] {
    const titles = this.#titleLines;
    return [
      titles.length > 0 && `Took ${titles.length > 1 ? "lines" : "line"} ${titles.join(", ")} for a title.`,
      this.#hasWorkLines && "Took only the exponents of its work lines, and not their levels.",
    ].filter((notice) => notice !== false);
  }

  #take({ line, content }: NumberedLine, batch: Listed[]): void {
    try {
      batch.push(...this.#read(requireShort(content)));
    } catch (cause) {
      if (!(cause instanceof InputError)) throw cause;
      const error = lineError(line, cause instanceof OtherForm ? `${cause.message}: choose that form` : cause.message);
      if (this.#hasBegun || this.#doubts.push({ line, content, error }) > MAX_TITLE_LINES) {
        this.#settleDoubts();
        throw error;
      }
    }
    if (this.#hasBegun && this.#doubts.length > 0) this.#settleDoubts();
  }

  get #hasBegun(): boolean {
    return this.#header !== undefined || this.#json !== undefined || !this.#checker.isEmpty;
  }

  /** Words alone hold no exponent. Words with a number are a title only above a header. */
  #settleDoubts(): void {
    for (const { line, content, error } of this.#doubts.splice(0)) {
      if (!/\p{L}{3}/u.test(content) || (/\d/.test(content) && !this.#header)) throw error;
      this.#titleLines.push(line);
    }
  }

  #read(content: string): Listed[] {
    if (!this.#header && !this.#json && DIGITS.test(content)) return [this.#checker.ofText(content)];
    if (!this.#hasBegun && OPENS_JSON.test(content)) this.#json = "values";
    if (this.#json) return this.#readJson(content);
    const header = /^\d/.test(content) ? undefined : readHeader(content);
    if (header) this.#header = header;
    const bare = bareOf(content);
    if (header || SAYS_NOTHING.test(content) || SAYS_NOTHING.test(bare)) return [];
    if (this.#header && this.#header.width > 1) return [this.#readRow(content, this.#header)];
    return WORK_LINE.test(bare) && /\d/.test(bare) ? [this.#readWorkLine(content)] : [this.#readItem(bare)];
  }

  #readItem(text: string): Listed {
    if (text.includes("..")) {
      const other = formsNamedIn(text).find(({ name }) => name !== this.#form.name);
      if (other) throw new OtherForm(other);
      return this.#checker.ofRange(parseExponentRange(withoutLetters(text)));
    }
    if (/^[MW]?\d+"?[\s,;|]+"?\S/i.test(text) && !THOUSANDS.test(text) && !/^\d,\d+e/i.test(text)) {
      throw new InputError(
        `${quoted(text)} has several columns: give one exponent a line, or name a column "exponent"`,
      );
    }
    return this.#checker.ofText(text);
  }

  #readRow(content: string, { delimiter, width, places: { exponent: place = 0 } }: Header): Listed {
    const cells = cellsOf(content.split(/\s(?:#|\/\/)\s/, 1)[0] ?? "", delimiter);
    // A number with commas moves the cells after it, and so does an empty cell between spaces.
    const isShifted = cells.slice(width).some(Boolean) || (delimiter === " " && place > 0 && cells.length < width);
    if (isShifted) throw new InputError(`expected ${width} columns, found ${quoted(content)}`);
    const cell = cells[place];
    if (!cell) throw new InputError(`${quoted(content)} has no exponent`);
    return this.#readItem(DIGITS.test(cell) ? cell : bareOf(cell) || cell);
  }

  #readWorkLine(content: string): Listed {
    const meaning = readWorkLine(content, this.#form);
    const exponent = meaning.type === "job" ? `${meaning.job.p}` : TEST_LINE.exec(content)?.[1];
    if (!exponent) throw new InputError(`${quoted(content)} is no Factor=, PRP= or Pfactor= line of 2^p - 1`);
    this.#hasWorkLines = true;
    return this.#checker.ofText(exponent);
  }

  /** Line by line, since a million objects are too many to parse at once: an array of numbers, or objects with an exponent. */
  #readJson(content: string): Listed[] {
    if (content.includes("{")) this.#json = "objects";
    if (/"next"\s*:\s*"/.test(content)) throw new InputError("this is one page of a longer list: ask for format=csv");
    const found: Listed[] = [];
    for (const [token, text, number] of content.matchAll(JSON_TOKEN)) {
      const value = text ?? number;
      if (value !== undefined) {
        found.push(this.#readItem(value));
        this.#hasExponent = true;
      }
      if (token === "{" || token === "[") this.#brackets.push(token);
      if (token === "}" || token === "]") this.#brackets.pop();
      if (token !== "}" || this.#brackets.includes("{")) continue;
      if (!this.#hasExponent) throw new InputError(`an object that ends in ${quoted(content)} has no exponent`);
      this.#hasExponent = false;
    }
    return this.#json === "objects" ? found : (content.match(/[^\s,"[\]]+/g) ?? []).map((text) => this.#readItem(text));
  }
}
