/** Finds the objects in JSON that comes a line at a time: one to a line, in an array, or indented over many lines. */

import { InputError } from "@mfleet/math";
import { MAX_LINE_LENGTH } from "../line-splitter.ts";
import { quoted } from "../lines.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|(-?\d[\d.e+-]*)/gi;
const STRING = /"(?:[^"\\]|\\.)*"/g;
const OPENS_OBJECT = /^[[,\s]*\{/;
const ONLY_OPENS_OBJECT = /^[[,\s]*\{$/;
/** What stands between the objects of an array, or of a page that the API gave. */
const FRAME = /^(?:[[\]}][[\]},\s]*|"next":.*)$/;
const OPENS_ROWS = /^"rows":\s*\[$/;
const INNER_LINE = /^(?:["[\]}]|\{(?:\},?)?$|[\w.+-]+,?$)/;

/** Numbers become strings first, since JSON.parse rounds them past 2^53. */
function objectsOf(text: string): JsonObject[] {
  const items = text.replace(/^[[,\s]+/, "").replace(/(?<=\})[\],\s]+$/, "");
  let parsed: unknown[];
  try {
    parsed = JSON.parse(`[${items.replace(STRING_OR_NUMBER, (token, number) => (number ? `"${number}"` : token))}]`);
  } catch {
    throw new InputError(`${quoted(text)} is not valid JSON`);
  }
  const rowsOf = (item: unknown): unknown[] => [(item as JsonObject | null)?.rows ?? item].flat();
  return parsed.flatMap(rowsOf).map((item) => Object(item));
}

export class JsonLines {
  /** An object that has begun, and how many of its braces are open. */
  #open?: { readonly line: number; text: string; depth: number };

  /** The first line of an object that this line, or the end of the file, cuts short. That object is dropped. */
  cutShortBy(content?: string): number | undefined {
    const open = this.#open;
    if (!open || (content && INNER_LINE.test(content) && open.text.length <= MAX_LINE_LENGTH)) return undefined;
    this.#open = undefined;
    return open.line;
  }

  /** The objects that end on this line, or `undefined` if it is no JSON. */
  read(line: number, content: string): JsonObject[] | undefined {
    if (!this.#open && !ONLY_OPENS_OBJECT.test(content)) {
      if (OPENS_OBJECT.test(content)) return objectsOf(content);
      return FRAME.test(content) ? [] : undefined;
    }
    const open = this.#open ?? { line, text: "", depth: 0 };
    const structure = content.replace(STRING, "");
    open.text += content;
    open.depth += structure.split("{").length - structure.split("}").length;
    this.#open = open.depth > 0 && !OPENS_ROWS.test(content) ? open : undefined;
    return open.depth > 0 ? [] : objectsOf(open.text);
  }
}
