/**
 * Reads what others did, a line at a time. Each line is judged by its own shape, so one file may mix formats, and
 * each ends up taken, rejected with its reason, or counted in a notice.
 */
import { type Form, InputError, lastKBelow, MERSENNE } from "@mfleet/math";
import { lineError, MAX_LINE_LENGTH, type NumberedLine, quoted, streamLines } from "../lines.ts";
import { attempt, type Fact, passed, type Reading, WHOLE_NUMBER } from "./facts.ts";
import { readJsonResult } from "./json-results.ts";
import {
  bareFields,
  type Header,
  type KnownFactorFormat,
  looksLikeData,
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
/** Words of a result, which no title has. */
const RESULT_REMNANT = /\b[MW]\(? ?\d|"exponent"+\s*:|factor\s*=/i;

export class ImportReader {
  readonly #options: ImportOptions;
  readonly #form: Form;
  readonly #textResults: TextResultReader;
  readonly #taken: ImportTally["taken"] = { factor: 0, depth: 0, assumed: 0, pminus1: 0, test: 0 };
  readonly #passed = new Map<string, { count: number; firstLine: number }>();
  #unassumed?: { count: number; firstLine: number };
  #header?: Header;
  /** Titles end with the first line of data. */
  #hasData = false;
  #rejectedCount = 0;

  constructor(options: ImportOptions) {
    this.#options = options;
    this.#form = options.form ?? MERSENNE;
    this.#textResults = new TextResultReader(this.#form);
  }

  /**
   * A file's facts in batches. It throws only for a file that opens with two bare columns of unknown meaning.
   * `pause` is awaited after each line, if it gives anything, so that the caller can yield.
   */
  async *readAll(bytes: AsyncIterable<Uint8Array>, pause?: () => Promise<void> | undefined): AsyncGenerator<Fact[]> {
    for await (const lines of streamLines(bytes)) {
      const facts: Fact[] = [];
      for (const line of lines) {
        facts.push(...this.#read(line));
        const turn = pause?.();
        if (turn) await turn;
      }
      yield facts;
    }
  }

  #read({ line, content }: NumberedLine): readonly Fact[] {
    const reading = attempt(() => this.#readLine(content));
    if (!reading && !this.#hasData) throw lineError(line, this.#askForFormat());
    const judged: Reading = reading ?? { facts: [], fault: this.#askForFormat() };
    const { fault, otherForm, passedAs, isUnsplit, unfinished } = judged;
    const facts = [...judged.facts, ...this.#assumedBy(judged, line)];
    this.#hasData ||= facts.length > 0 || fault !== undefined || unfinished !== undefined;
    for (const { type } of facts) this.#taken[type]++;
    if (fault) {
      this.#rejectedCount++;
      const { formOption = "--form", onRejected } = this.#options;
      onRejected({ line, reason: otherForm ? `${fault}: import it with ${formOption} ${otherForm.name}` : fault });
    }
    const why = isUnsplit ? UNSPLIT : passedAs;
    if (why) {
      const { count, firstLine } = this.#passed.get(why) ?? { count: 0, firstLine: line };
      this.#passed.set(why, { count: count + 1, firstLine });
    }
    return facts;
  }

  /** The levels below a line's own. Doubt costs a level searched twice, and misplaced trust a factor. */
  #assumedBy({ facts, unfinished, hasAssignmentId }: Reading, line: number): Fact[] {
    const start = unfinished ?? facts.find((fact) => fact.type === "depth");
    if (!start || lastKBelow(start.p, start.fromBits) === 0n) return [];
    if (this.#options.assumeLowerLevels || (hasAssignmentId && !unfinished)) {
      return [{ p: start.p, type: "assumed", bits: start.fromBits, isEcho: start.isEcho }];
    }
    this.#unassumed ??= { count: 0, firstLine: line };
    this.#unassumed.count++;
    return [];
  }

  /** Refuses a file that held neither data nor a header. */
  finish(): ImportTally {
    const notices = Array.from(this.#passed, ([why, { count, firstLine }]) =>
      count === 1
        ? `Passed over line ${firstLine}: ${why}.`
        : `Passed over ${count} lines, from line ${firstLine}: ${why}.`,
    );
    if (this.#unassumed) {
      const { count, firstLine } = this.#unassumed;
      const lines = count === 1 ? `line ${firstLine}` : `${count} lines, from line ${firstLine},`;
      const { assumeOption = "--assume-lower-levels" } = this.#options;
      notices.push(`The lower levels of ${lines} are not assumed to be searched. If they are, give ${assumeOption}.`);
    }
    const hasResults = [...this.#passed.keys()].some((why) => why !== "a title" && why !== "a comment");
    if (!this.#hasData && !this.#header && !hasResults) {
      throw new InputError(["The file has no factor and no result.", ...notices].join(" "));
    }
    return { taken: this.#taken, rejectedCount: this.#rejectedCount, notices };
  }

  #askForFormat(): string {
    const { formatOption } = this.#options;
    return `say what the two columns are: ${formatOption} p,q, or p,k for mersenne.ca's files`;
  }

  /** Gives `undefined` for two bare columns of unknown meaning. */
  #readLine(content: string): Reading | undefined {
    if (content.length > MAX_LINE_LENGTH) throw new InputError(`longer than ${MAX_LINE_LENGTH} characters`);
    if (content.startsWith("{")) return readJsonResult(this.#form, content);
    const opensWithDigit = /^\d/.test(content);
    const result = opensWithDigit ? undefined : this.#textResults.read(content);
    if (result) return result;

    const { format } = this.#options;
    const header = opensWithDigit ? undefined : readHeader(content);
    if (header) {
      // The user's word on two columns stands above their names.
      const { exponent, factor, k } = header.places;
      this.#header = format && header.width === 2 && exponent === 0 && (factor ?? k) === 1 ? undefined : header;
      return { facts: [] };
    }
    const fields = bareFields(content);
    if (fields.length === 0) return /[^\s,;"]/.test(content) ? passed("a comment") : { facts: [] };
    if (!this.#hasData && !looksLikeData(fields) && !RESULT_REMNANT.test(content) && !this.#header) {
      return passed("a title");
    }
    if (this.#header) return readRow(this.#form, content, this.#header);
    if (format) return readBareRow(this.#form, content, format);
    if (fields.length === 2 && fields.every((field) => WHOLE_NUMBER.test(field))) return undefined;
    throw new InputError(`${quoted(content)} is no result line, and no header above it names its columns`);
  }
}
