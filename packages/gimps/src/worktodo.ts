/** worktodo.txt: its `Factor=` lines, and a count of what else it holds. */
import { type Form, InputError, MERSENNE } from "@mfleet/math";
import { lineError, type NumberedLine, requireShort } from "./lines.ts";
import { type Job, readWorkLine, type WorkLine } from "./work-syntax.ts";

export interface Assignment extends Job {
  readonly line: number;
}

/** Bounds the notice, whatever the file holds. */
const MAX_KINDS_OF_WORK = 20;

/** Reads a work file a line at a time. A damaged line is an InputError. */
export class WorktodoReader {
  readonly #form: Form;
  readonly #otherWork = new Map<string, number>();
  #assignmentCount = 0;
  #unknownCount = 0;
  #firstUnknownLine = 0;

  /** A line whose exponent has another form's letter is refused. */
  constructor(form: Form = MERSENNE) {
    this.#form = form;
  }

  read({ line, content }: NumberedLine): Assignment | undefined {
    const meaning = this.#meaningOf(line, content);
    if (meaning.type === "comment") return undefined;
    if (meaning.type === "job") {
      this.#assignmentCount++;
      return { ...meaning.job, line };
    }
    const name = meaning.type === "other work" && meaning.name;
    if (name && (this.#otherWork.has(name) || this.#otherWork.size < MAX_KINDS_OF_WORK)) {
      this.#otherWork.set(name, (this.#otherWork.get(name) ?? 0) + 1);
    } else if (this.#unknownCount++ === 0) {
      this.#firstUnknownLine = line;
    }
    return undefined;
  }

  #meaningOf(line: number, content: string): WorkLine {
    try {
      return readWorkLine(requireShort(content), this.#form);
    } catch (error) {
      throw error instanceof InputError ? lineError(line, error.message) : error;
    }
  }

  /** Gives sentences on what was left alone, and refuses a file with nothing to search. */
  finish(): string[] {
    const [count, line] = [this.#unknownCount, this.#firstUnknownLine];
    const otherWork = Array.from(this.#otherWork, ([type, lines]) => `${lines} ${type}`);
    const notices = [
      otherWork.length > 0 && `Left other work alone: ${otherWork.join(", ")}.`,
      count === 1 && `Ignored line ${line}, which is no known kind of work.`,
      count > 1 && `Ignored ${count} lines that are no known kind of work, from line ${line}.`,
    ].filter((notice) => notice !== false);
    if (this.#assignmentCount === 0) throw new InputError(["The work file has no Factor= line.", ...notices].join(" "));
    return notices;
  }
}
