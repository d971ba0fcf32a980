import { InputError } from "@mfleet/math";
import { LINE_END, LineSplitter, MAX_LINE_LENGTH } from "./line-splitter.ts";

const QUOTED_LENGTH = 60;

export interface NumberedLine {
  readonly line: number;
  readonly content: string;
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
  // Its library is slow to load, and most commands read no file.
  const { decodeStream } = await import("./text.ts");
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
