export const LINE_END = /\r\n|\r|\n/;
/** Prime95's own limit. */
export const MAX_LINE_LENGTH = 16_384;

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
