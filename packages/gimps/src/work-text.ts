/** A work file that is edited in place. Lines that are not touched keep their bytes, whatever those are. */
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { LINE_END, MAX_LINE_LENGTH } from "./line-splitter.ts";

const LINE_ENDS = new RegExp(LINE_END, "g");
const MARK_BYTES = { "utf-8": 3, "utf-16le": 2, "utf-16be": 2 };
const PIECE_BYTES = 1 << 16;
/** A line of more bytes than this is past the limit in any encoding. */
const MAX_HELD_BYTES = 4 * MAX_LINE_LENGTH;

/** A Buffer, or an open file that reads like one. */
interface Bytes {
  readonly length: number;
  subarray(start: number, end: number): Buffer;
}

interface Line {
  /** With its ending, and one character for each byte, or for each two of UTF-16. `textOf` gives what it says. */
  readonly units: string;
  /** Of a line past the limit, `units` holds only the start and the ending. All but the ending is here. */
  readonly body?: { readonly source: WorkText; readonly start: number; readonly end: number };
}

const endingOf = ({ units }: Line): string => /\r\n$|[\r\n]$/.exec(units.slice(-2))?.[0] ?? "";

export class WorkText {
  lines: Line[];
  readonly #bytes: Bytes;
  readonly #encoding: keyof typeof MARK_BYTES;
  readonly #mark: Buffer;
  /** The odd byte of a file of UTF-16 that was cut short. */
  readonly #tail: Buffer;

  constructor(bytes: Bytes) {
    this.#bytes = bytes;
    const announced = getBOMEncoding(bytes.subarray(0, Math.min(bytes.length, MARK_BYTES["utf-8"])));
    this.#encoding = announced ?? "utf-8";
    const end = bytes.length - (bytes.length % this.#unitBytes);
    this.#mark = bytes.subarray(0, announced ? MARK_BYTES[announced] : 0);
    this.#tail = bytes.subarray(end, bytes.length);
    this.lines = this.#split(this.#mark.length, end);
  }

  textOf(units: string): string {
    return this.#encoding === "utf-8" ? Buffer.from(units, "latin1").toString() : units;
  }

  /** Whether the lines of another file stand here already, together. */
  includes(other: WorkText): boolean {
    return this.#outline().includes(other.#outline());
  }

  /** Two jobs never share a line, even where a file lacks its last newline. */
  append(other: WorkText): void {
    if (other.lines.length === 0) return;
    const newline = this.lines[0]?.units.endsWith("\r\n") ? "\r\n" : "\n";
    const isAlike = other.#unitBytes === this.#unitBytes;
    const added = other.lines.map((line) =>
      isAlike ? line : { ...line, units: this.#unitsOf(other.textOf(line.units)) },
    );
    this.lines = [...this.lines, ...added].map((line) =>
      endingOf(line) ? line : { ...line, units: line.units + newline },
    );
  }

  /** The file's bytes. Those of each file that gave a line must still be readable. */
  *pieces(): Generator<Buffer> {
    yield this.#mark;
    let held = "";
    for (const line of this.lines) {
      if (line.body || held.length > PIECE_BYTES) {
        yield this.#bytesOf(held);
        held = "";
      }
      if (line.body) yield* this.#copy(line.body);
      held += line.body ? endingOf(line) : line.units;
    }
    yield this.#bytesOf(held);
    yield this.#tail;
  }

  #split(first: number, end: number): Line[] {
    const width = this.#unitBytes;
    const lines: Line[] = [];
    let start = first;
    for (let at = first; at < end; at = Math.max(at + PIECE_BYTES, start)) {
      // One more unit shows whether a CR at the end of the piece is half of a CRLF.
      const piece = this.#read(at, Math.min(at + PIECE_BYTES + width, end));
      for (const { 0: ending, index } of piece.matchAll(LINE_ENDS)) {
        if (index * width >= PIECE_BYTES) break;
        const next = index + ending.length;
        lines.push(
          start < at
            ? this.#lineAt(start, at + index * width, ending)
            : { units: piece.slice((start - at) / width, next) },
        );
        start = at + next * width;
      }
    }
    if (start < end) lines.push(this.#lineAt(start, end, ""));
    return lines;
  }

  #lineAt(start: number, end: number, ending: string): Line {
    const units = this.#read(start, Math.min(end, start + MAX_HELD_BYTES)) + ending;
    return end - start > MAX_HELD_BYTES ? { units, body: { source: this, start, end } } : { units };
  }

  *#copy({ source, start, end }: NonNullable<Line["body"]>): Generator<Buffer> {
    const decoder = new TextDecoder(source.#encoding, { ignoreBOM: true });
    for (let at = start; at < end; at += PIECE_BYTES) {
      const piece = source.#bytes.subarray(at, Math.min(at + PIECE_BYTES, end));
      if (source.#encoding === this.#encoding) yield piece;
      else yield this.#bytesOf(this.#unitsOf(decoder.decode(piece, { stream: at + PIECE_BYTES < end })));
    }
  }

  /** What the lines say, whatever their encoding and their endings. */
  #outline(): string {
    const said = this.lines.map(({ units }) => this.textOf(units).slice(0, MAX_LINE_LENGTH).trimEnd());
    return `\n${said.join("\n")}\n`;
  }

  get #unitBytes(): number {
    return this.#encoding === "utf-8" ? 1 : 2;
  }

  get #units(): BufferEncoding {
    return this.#encoding === "utf-8" ? "latin1" : "utf16le";
  }

  #read(start: number, end: number): string {
    return this.#swapped(this.#bytes.subarray(start, end)).toString(this.#units);
  }

  #unitsOf(text: string): string {
    return this.#encoding === "utf-8" ? Buffer.from(text).toString("latin1") : text;
  }

  #bytesOf(units: string): Buffer {
    return this.#swapped(Buffer.from(units, this.#units));
  }

  #swapped(bytes: Buffer): Buffer {
    return this.#encoding === "utf-16be" ? Buffer.from(bytes).swap16() : bytes;
  }
}
