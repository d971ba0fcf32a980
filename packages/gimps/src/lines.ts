import { InputError } from "@mfleet/math";
import { decodeStream } from "./text.ts";

const QUOTED_LENGTH = 60;
const LINE_END = /\r\n|\r|\n/;
/** Prime95's own limit. */
export const MAX_LINE_LENGTH = 16_384;

export interface NumberedLine {
  readonly line: number;
  readonly content: string;
}

/** Each line that holds anything, trimmed, with its number. `trim` also drops a byte-order mark. */
export const numberedLines = (text: string): NumberedLine[] => numbered(text.split(LINE_END), 1);

function numbered(lines: readonly string[], firstLine: number): NumberedLine[] {
  return lines
    .map((raw, index) => ({ line: firstLine + index, content: raw.length > MAX_LINE_LENGTH ? raw : raw.trim() }))
    .filter(({ content }) => content);
}

/**
 * The same for a stream, in batches. `readline` would hold an endless line whole. Here the start of one is given as soon
 * as it is past the limit, for `requireShort` to refuse, and the rest is dropped.
 */
export async function* streamLines(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<NumberedLine[]> {
  let [nextLine, unended, heldReturn, isDropping] = [1, "", "", false];
  for await (const piece of decodeStream(bytes)) {
    const text = unended + heldReturn + piece;
    heldReturn = text.endsWith("\r") ? "\r" : "";
    const lines = text.slice(0, text.length - heldReturn.length).split(LINE_END);
    if (isDropping) lines[0] = "";
    const [endedCount, last = ""] = [lines.length - 1, lines.at(-1)];
    const isTooLong = last.length > MAX_LINE_LENGTH;
    isDropping = isTooLong || (isDropping && endedCount === 0);
    unended = isTooLong ? "" : last;
    yield numbered(isTooLong ? lines : lines.slice(0, -1), nextLine);
    nextLine += endedCount;
  }
  yield numbered([unended], nextLine);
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
