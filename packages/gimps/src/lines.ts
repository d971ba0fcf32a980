import { InputError } from "@mfleet/math";
import { decodeStream } from "./text.ts";

const QUOTED_LENGTH = 60;
export const LINE_END = /\r\n|\r|\n/;
/** Prime95's own limit. */
export const MAX_LINE_LENGTH = 16_384;

export interface NumberedLine {
  readonly line: number;
  readonly content: string;
}

/**
 * Cuts text into lines as its pieces arrive. `readline` would hold an endless line whole. Here the start of one is given
 * as soon as it is past the limit, for `requireShort` to refuse, and the rest is dropped.
 */
export class LineSplitter {
  #unended = "";
  /** A piece may end between the two halves of a CRLF. */
  #followsReturn = false;
  #isDropping = false;

  /** What follows the last line's ending. */
  get unended(): string {
    return this.#unended;
  }

  /** The lines that this piece ends, without their endings. */
  split(piece: string): string[] {
    if (piece === "") return [];
    const fresh = this.#followsReturn && piece.startsWith("\n") ? piece.slice(1) : piece;
    this.#followsReturn = piece.endsWith("\r");
    const lines = (this.#unended + fresh).split(LINE_END);
    if (this.#isDropping) lines.shift();
    const last = lines.at(-1);
    if (last === undefined) return [];
    this.#isDropping = last.length > MAX_LINE_LENGTH;
    this.#unended = this.#isDropping ? "" : last;
    return this.#isDropping ? lines : lines.slice(0, -1);
  }
}

function numbered(lines: readonly string[], firstLine: number): NumberedLine[] {
  return lines
    .map((raw, index) => ({ line: firstLine + index, content: raw.length > MAX_LINE_LENGTH ? raw : raw.trim() }))
    .filter(({ content }) => content);
}

/** Each line that holds anything, trimmed, with its number. `trim` also drops a byte-order mark. */
export const numberedLines = (text: string): NumberedLine[] => numbered(text.split(LINE_END), 1);

/** The same for a stream, in batches. */
export async function* streamLines(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<NumberedLine[]> {
  const splitter = new LineSplitter();
  let nextLine = 1;
  for await (const piece of decodeStream(bytes)) {
    const lines = splitter.split(piece);
    yield numbered(lines, nextLine);
    nextLine += lines.length;
  }
  yield numbered([splitter.unended], nextLine);
}

export function requireShort(content: string): string {
  if (content.length > MAX_LINE_LENGTH) throw new InputError(`longer than ${MAX_LINE_LENGTH} characters`);
  return content;
}

/** A user's text inside a one-line message: cut short, and with no control character left to reach a terminal. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}...` : text);
}

export function lineError(line: number, reason: string): InputError {
  return new InputError(`line ${line}: ${reason}`);
}
