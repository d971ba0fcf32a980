/**
 * Programs write errors, timings and self-tests among their results, and people add titles. No list of those can be
 * whole, so a line of no known format is prose unless something in it says that it was a result.
 */
import { divides, EXPONENT_BITS, type Form } from "@mfleet/math";
import { MAX_FACTORS_ON_A_LINE, WHOLE_NUMBER } from "./facts.ts";

const OPENS_AS_DATA = /^"?(?:[MW]\(? ?)?\p{Nd}/iu;
const NAMES_A_NUMBER = /\b[MW]\(? ?\d/i;
const WORDS_OF_A_RESULT = /has a fac|no fac|^no \w+ for|^found \d|is (?:not )?prime/i;
const PART_OF_JSON = /"(?:exponent|factors|worktype)"+\s*:/i;
/** Below this, two numbers of a message could be an exponent and its factor by chance. */
const LEAST_EXPONENT = 11n;

function holdsFactor(form: Form, content: string): boolean {
  const numbers = (content.match(/\d{2,400}/g) ?? []).slice(0, MAX_FACTORS_ON_A_LINE).map(BigInt);
  return numbers.some(
    (p) => p >= LEAST_EXPONENT && p < 1n << BigInt(EXPONENT_BITS) && numbers.some((q) => divides(form, p, q)),
  );
}

export function isProse(form: Form, content: string, fields: readonly string[]): boolean {
  if (OPENS_AS_DATA.test(content) || PART_OF_JSON.test(content)) return false;
  if (NAMES_A_NUMBER.test(content) && WORDS_OF_A_RESULT.test(content)) return false;
  const numbers = fields.filter((field) => WHOLE_NUMBER.test(field)).length;
  const isRow = fields.length === 2 ? !fields[0]?.endsWith(":") : !/\p{L}{3}/u.test(content);
  return !(numbers > 0 && isRow) && 2 * numbers <= fields.length && !holdsFactor(form, content);
}
