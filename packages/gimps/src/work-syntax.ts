/**
 * One line of worktodo.txt. A line that mfaktc, mfakto, AutoPrimeNet or Prime95 accepts is read here too, unless those
 * programs disagree on what it means. A line that may have been meant as `Factor=` is never passed over.
 */
import {
  EXPONENT_BITS,
  FACTOR_BITS,
  type Form,
  InputError,
  isPrime,
  parseExponent,
  withoutLetters,
} from "@mfleet/math";
import { quoted } from "./lines.ts";

/** All of 2^fromBits < q < 2^toBits for the prime p. */
export interface Job {
  readonly p: bigint;
  readonly fromBits: number;
  readonly toBits: number;
  /** PrimeNet's assignment id, in upper case. */
  readonly aid?: string;
}

export type WorkLine =
  | { readonly type: "job"; readonly job: Job }
  | { readonly type: "other work"; readonly name: string }
  | { readonly type: "comment" | "unknown" };

const LAYOUT = "Factor=[id,]exponent,from,to";
const AID = /^[0-9a-f]{32}$/i;
const COMMENT = /\/\/|\\\\|#/;
/** To mfaktc, whatever stands before the last three fields is an id, and # opens no comment there. */
const ID_WITH_HASH = /^(factor\s*=)[^,#]*#[^,]*(?=(?:,\s*[MW]?\d+\s*){3})/i;
const SECTION = /^\[[^\]]*\]/;
/** gpuowl's settings for the job that follows, such as `B1=500000,B2=15000000;`. */
const SETTINGS = /^(?:B[12]\s*=\s*\w+\s*[,;]\s*)+(?=[a-z]\w*\s*=)/i;
const KEYWORD = /^([a-z][\w+-]{0,39})\s*=/i;
const OTHER_WORK = "PRP|PRPDC|Test|AdvancedTest|DoubleCheck|Pfactor|Pminus1|Pplus1|ECM2?N?|Cert";
const IS_OTHER_WORK = new RegExp(`^(?:${OTHER_WORK})$`, "i");
const SECOND_JOB = new RegExp(String.raw`(?:factor|${OTHER_WORK})\s*=`, "i");
const ENDS_IN_LEVELS = /\d\s*,\s*\d{1,3}\s*,\s*\d{1,3}\W{0,4}$/;
/** What is left of a `Factor=` line whose keyword was lost or mistyped. */
const REMNANT = /factor\W{0,4}(?:N\/A|[MW]?\d)|factor\s*=/i;
/** Prime95 allows a quoted list of known factors at the end and, like this reader, makes no use of it. */
const KNOWN_FACTORS = /,\s*"[\d,\s]*"$/;
/** A remark after the last level. Digits there could be part of a level, and are none. */
const LAST_WORDS = /(\d\s*,\s*[\d.]+\s*,\s*[\d.]+(?:\s*,\s*"[\d,\s]*")?)(?:\s*;|\s+(?:[^\s\d,.-]|-+\s)).*$/;
/** A `Factor=` line that was joined to the end of another, for want of a newline. */
const JOINED_JOB = /(?<![a-z_])factor\s*=[^=]*\d\s*,\s*\d/i;
/** A field with a name, such as gr-mfaktc's `base=17`, changes what is to be factored. */
const NAMED_FIELD = /(?:^|,)\s*([a-z]\w{0,39})\s*=/i;
/** What a slip of the hand puts before the keyword, or English after it. `MM` or `Fermat` there names other work. */
const STRAY_START = /^(?:[a-z]|F+)?$/;
const STRAY_END = /^(?:[a-z]|r+|ing|ed|i[sz]e)?$/i;

/** The fewest insertions, deletions and changes of a letter that turn one word into another. */
function editDistance(word: string, other: string): number {
  let above = Array.from({ length: other.length + 1 }, (_, index) => index);
  for (const [row, letter] of [...word].entries()) {
    const here = [row + 1];
    for (const [column, otherLetter] of [...other].entries()) {
      const [left = 0, up = 0, diagonal = 0] = [here[column], above[column + 1], above[column]];
      here.push(Math.min(left + 1, up + 1, diagonal + Number(letter !== otherLetter)));
    }
    above = here;
  }
  return above.at(-1) ?? 0;
}

/** Whether a keyword that is not `Factor` was meant to be. The further it is, the more the fields must say so. */
function isMistyped(keyword: string, fields: string): boolean {
  if (IS_OTHER_WORK.test(keyword)) return false;
  const [start = "", end] = keyword.split(/factor/i);
  if (end !== undefined && !(STRAY_START.test(start) && STRAY_END.test(end))) return false;
  const word = keyword.toLowerCase();
  const distance = editDistance(word, "factor");
  return distance <= 1 || ((distance === 2 || word.startsWith("fact")) && ENDS_IN_LEVELS.test(fields));
}

/** Whether a line opens as work of any kind does. */
export const hasKeyword = (content: string): boolean => KEYWORD.test(content);

/** What a line says from its keyword on, with no comment, and the settings before that. */
export function statementOf(content: string): { text: string; settings: string } {
  const [uncommented = ""] = content.replace(SECTION, "").trim().replace(ID_WITH_HASH, "$1N/A").split(COMMENT, 1);
  const [settings = ""] = SETTINGS.exec(uncommented.trim()) ?? [];
  return { text: uncommented.trim().slice(settings.length), settings };
}

/** A damaged line is an InputError. */
export function readWorkLine(content: string, form: Form): WorkLine {
  const { text } = statementOf(content);
  if (!text || text.startsWith(";")) return { type: "comment" };

  const [opening = "", keyword] = KEYWORD.exec(text) ?? [];
  const rest = text.slice(opening.length).trim();
  const isOurs = keyword?.toLowerCase() === "factor";
  if (keyword && (isOurs ? SECOND_JOB : JOINED_JOB).test(rest)) {
    throw new InputError(`${quoted(text)} holds more than one job; put each on a line of its own`);
  }
  const fields = rest.replace(LAST_WORDS, "$1");
  if (isOurs) {
    const name = NAMED_FIELD.exec(fields)?.[1];
    return name ? { type: "other work", name: `Factor with ${name}=` } : { type: "job", job: readFields(fields, form) };
  }
  if (keyword ? isMistyped(keyword, fields) : REMNANT.test(text) || ENDS_IN_LEVELS.test(text)) {
    throw new InputError(`expected ${LAYOUT}, found ${quoted(text)}`);
  }
  return keyword ? { type: "other work", name: keyword } : { type: "unknown" };
}

function readFields(text: string, form: Form): Job {
  const fields = text
    .replace(KNOWN_FACTORS, "")
    .split(",")
    .map((field) => field.trim());
  while (fields.at(-1) === "") fields.pop();

  const [first = ""] = fields;
  const opensWithId = AID.test(first) || /^(?:n\/a|0|)$/i.test(first);
  if (fields.length === (opensWithId ? 3 : 2)) {
    throw new InputError(`a bit level is missing; write ${LAYOUT} (only Prime95 picks an upper level itself)`);
  }
  if (fields.length < 3 || fields.length > 4) throw new InputError(`expected ${LAYOUT}, found ${quoted(text)}`);
  if (fields.length === 4 && /^\d{5,20}$/.test(first) && isPrime(BigInt(first))) {
    throw new InputError(`${first} could be the id or the exponent; write ${LAYOUT}, with N/A for no id`);
  }

  const [exponent = "", from = "", to = ""] = fields.slice(-3);
  const p = readExponent(exponent, form);
  const [fromBits, toBits] = [readLevel(from), readLevel(to)];
  if (Math.max(fromBits, 1) >= toBits) throw new InputError(`bit levels ${from},${to} leave nothing to search`);
  return { p, fromBits: Math.max(fromBits, 1), toBits, ...(AID.test(first) && { aid: first.toUpperCase() }) };
}

function readExponent(text: string, form: Form): bigint {
  if (!/^\d+$/.test(withoutLetters(text))) throw new InputError(`the exponent ${quoted(text)} is not a whole number`);
  const p = parseExponent(text, form);
  if (p >> BigInt(EXPONENT_BITS)) throw new InputError(`the exponent ${quoted(text)} is not below 2^${EXPONENT_BITS}`);
  if (!isPrime(p)) throw new InputError(`the exponent ${p} is not prime`);
  return p;
}

function readLevel(text: string): number {
  if (!/^\d+(?:\.\d*)?$/.test(text)) throw new InputError(`the bit level ${quoted(text)} is not a whole number`);
  const level = Number(text);
  if (level > FACTOR_BITS) throw new InputError(`the bit level ${quoted(text)} is past the limit of ${FACTOR_BITS}`);
  if (!Number.isInteger(level)) {
    throw new InputError(`mfaktc rounds the bit level ${quoted(text)} down and Prime95 does not; give a whole level`);
  }
  return level;
}
