/**
 * Reads what others did, a line at a time. Each line is judged by its own shape, so one file may mix formats, and
 * each ends up taken, rejected with its reason, or counted in a notice.
 */
import { type Form, InputError, isKnownPrime, lastKBelow, MERSENNE } from "@mfleet/math";
import { lineError, type NumberedLine, quoted, requireShort, streamLines } from "../lines.ts";
import { readReportLine } from "./exponent-report.ts";
import { attempt, type Fact, passed, type Reading, WHOLE_NUMBER } from "./facts.ts";
import { JsonLines } from "./json-lines.ts";
import { readJsonObject } from "./json-results.ts";
import { Notices } from "./notices.ts";
import { isProse } from "./prose.ts";
import {
  bareFields,
  fitsHeader,
  type Header,
  hasNumbers,
  type KnownFactorFormat,
  readBareRow,
  readHeader,
  readRow,
} from "./tables.ts";
import { TextResultReader } from "./text-results.ts";

export interface Rejection {
  readonly line: number;
  readonly reason: string;
}

export interface ImportTally {
  readonly taken: Record<Fact["type"], number>;
  readonly rejectedCount: number;
  /** Sentences on the lines that were sound, but not kept whole. */
  readonly notices: string[];
}

export interface ImportOptions {
  /** What the file is about; by default Mersenne numbers. A line that names another form is not taken. */
  readonly form?: Form;
  /** How this user gives the form, such as `--form`. */
  readonly formOption?: string;
  /** What two bare columns are. */
  readonly format?: KnownFactorFormat | undefined;
  /** How this user gives the format, such as `--known-format`. */
  readonly formatOption: string;
  /** Takes the levels below a line's own as searched, though no server vouches for them. */
  readonly assumeLowerLevels?: boolean | undefined;
  /** How this user asks for that; by default `--assume-lower-levels`. */
  readonly assumeOption?: string;
  onRejected(rejection: Rejection): void;
}

const UNSPLIT = "a composite factor that is too hard to split, which still shows that its number is composite";
const [TITLE, COMMENT] = [passed("a title"), passed("a comment")];
const NO_COLUMN = passed("a row with nothing that is understood but its exponent");
/** A time stamp, or the worker and time that Prime95 puts before a line on its screen. */
const STAMP = /^\[(?:\w+ [\w#]+ |\d{4}-\d\d-\d\d)[^\]]*\]\s*/;
/** A row of a table, rather than a result such as "2^101+1 has a factor". */
const OPENS_WITH_NUMBER = /^\d+(?![\d*^])/;

/** Bare columns of unknown meaning. */
const AMBIGUOUS: Reading = { facts: [] };

export class ImportReader {
  readonly #options: ImportOptions;
  readonly #form: Form;
  readonly #textResults: TextResultReader;
  readonly #json = new JsonLines();
  readonly #notices = new Notices();
  readonly #taken: ImportTally["taken"] = { factor: 0, depth: 0, assumed: 0, pminus1: 0, test: 0 };
  #header?: Header;
  /** Titles end with the first line of data. */
  #hasData = false;
  /** Whether anything shows that this is a file of results, even if it has none to keep. */
  #isRecognized = false;
  #rejectedCount = 0;

  constructor(options: ImportOptions) {
    this.#options = options;
    this.#form = options.form ?? MERSENNE;
    this.#textResults = new TextResultReader(this.#form);
  }

  /**
   * A file's facts in batches. It throws only for a file that opens with bare columns of unknown meaning.
   * `pause` is awaited after each line, if it gives anything, so that the caller can yield.
   */
  async *readAll(bytes: AsyncIterable<Uint8Array>, pause?: () => Promise<void> | undefined): AsyncGenerator<Fact[]> {
    for await (const lines of streamLines(bytes)) {
      const facts: Fact[] = [];
      for (const line of lines) {
        this.#dropOpenJson(line.content);
        const read = attempt(() => this.#read(line));
        for (const reading of Array.isArray(read) ? read : [read]) facts.push(...this.#take(reading, line.line));
        const turn = pause?.();
        if (turn) await turn;
      }
      yield facts;
    }
    this.#dropOpenJson();
  }

  /** Refuses a file that held neither data nor a header. */
  finish(): ImportTally {
    const notices = this.#notices.sentences(this.#options.assumeOption ?? "--assume-lower-levels");
    if (!this.#hasData && !this.#isRecognized) {
      throw new InputError(["The file has no factor and no result.", ...notices].join(" "));
    }
    return { taken: this.#taken, rejectedCount: this.#rejectedCount, notices };
  }

  #read({ line, content }: NumberedLine): Reading | Reading[] {
    const form = this.#form;
    const text = requireShort(content).replace(STAMP, "");
    if (!text) return passed("a time stamp");
    const objects = this.#json.read(line, text);
    if (objects) {
      this.#isRecognized ||= text.startsWith("[");
      return objects.map((object) => attempt(() => readJsonObject(form, object)));
    }
    if (!OPENS_WITH_NUMBER.test(text)) {
      const result = this.#textResults.read(text);
      if (result) return result;
      const header = readHeader(text);
      if (header) return this.#takeHeader(header);
    }
    const reported = !(this.#header && hasNumbers(this.#header)) && readReportLine(form, text);
    return reported || this.#readColumns(text);
  }

  #takeHeader(header: Header): Reading[] {
    const { exponent, factor, k } = header.places;
    // The user's word on two columns stands above their names.
    const isPair = (factor ?? k) === 1 ? header.width === 2 : Object.keys(header.places).length === 1;
    this.#header = this.#options.format && exponent === 0 && isPair ? undefined : header;
    this.#isRecognized ||= Object.keys(header.places).length > 1;
    for (const name of this.#header?.unread ?? []) this.#notices.unread.add(name);
    return [];
  }

  #readColumns(text: string): Reading | Reading[] {
    const [form, header, { format }] = [this.#form, this.#header, this.#options];
    const fields = bareFields(text);
    if (fields.length === 0) return /[^\s,;|"]/.test(text) ? COMMENT : [];
    if (isProse(form, text, fields) && !(header && fitsHeader(text, header))) {
      return this.#hasData ? passed("text that is no result") : TITLE;
    }
    if (header) {
      const reading = readRow(form, text, header);
      return Object.keys(header.places).length > 1 ? reading : NO_COLUMN;
    }
    if (format) return readBareRow(form, fields, format);
    if (fields.length > 1 && fields.slice(0, 2).every((field) => WHOLE_NUMBER.test(field))) return AMBIGUOUS;
    throw new InputError(`${quoted(text)} is no result line, and no header above it names its columns`);
  }

  /** Counts a line, and gives what is believed of it. */
  #take(given: Reading, line: number): Fact[] {
    const reading = given === AMBIGUOUS ? this.#askForFormat(line) : this.#weighVerdict(given);
    const { fault, otherForm, passedAs, isUnsplit, unfinished, unread = [] } = reading;
    const facts = [...reading.facts, ...this.#assumedBy(reading, line)];
    this.#hasData ||= facts.length > 0 || unfinished !== undefined;
    this.#isRecognized ||= given !== TITLE && given !== COMMENT && given !== NO_COLUMN;
    for (const { type } of facts) this.#taken[type]++;
    for (const name of unread) this.#notices.unread.add(name);
    const { formOption = "--form" } = this.#options;
    if (fault) this.#reject(line, otherForm ? `${fault}: import it with ${formOption} ${otherForm.name}` : fault);
    const why = isUnsplit ? UNSPLIT : passedAs;
    if (why) this.#notices.pass(line, why);
    return facts;
  }

  /** The rules for a primality test, whichever format reports it. */
  #weighVerdict(reading: Reading): Reading {
    const test = reading.facts.find((fact) => fact.type === "test");
    if (!test) return reading;
    const [number, isKnown] = [`${this.#form.letter}${test.p}`, isKnownPrime(this.#form, test.p)];
    if (isKnown && !test.isPrime) return { facts: [], fault: `${number} is a known prime, so it is not composite` };
    if (reading.hadErrors && !reading.isUnsplit) {
      return { ...reading, facts: reading.facts.filter((fact) => fact !== test), passedAs: "a test that had errors" };
    }
    if (test.isPrime && !isKnown) this.#notices.claimed.add(number);
    return reading;
  }

  /** The levels below a line's own. Doubt costs a level searched twice, and misplaced trust a factor. */
  #assumedBy({ facts, unfinished, hasAssignmentId }: Reading, line: number): Fact[] {
    const start = unfinished ?? facts.find((fact) => fact.type === "depth");
    if (!start || lastKBelow(start.p, start.fromBits) === 0n) return [];
    if (this.#options.assumeLowerLevels || (hasAssignmentId && !unfinished)) {
      return [{ p: start.p, type: "assumed", bits: start.fromBits, isEcho: start.isEcho }];
    }
    this.#notices.unassumed.add(line);
    return [];
  }

  #askForFormat(line: number): Reading {
    const fault = `say what the two columns are: ${this.#options.formatOption} p,q, or p,k for mersenne.ca's files`;
    if (!this.#hasData) throw lineError(line, fault);
    return { facts: [], fault };
  }

  #dropOpenJson(nextContent?: string): void {
    const line = this.#json.cutShortBy(nextContent);
    if (line) this.#reject(line, "the JSON object that begins here is cut short, or is longer than a line may be");
  }

  #reject(line: number, reason: string): void {
    this.#hasData = true;
    this.#rejectedCount++;
    this.#options.onRejected({ line, reason });
  }
}
