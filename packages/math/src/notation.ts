/** Numbers as people write them: 1000151, 1_000_151, 1e9, 2.5e9, 2^64, 2^61-1, and M67 or W67 for an exponent. */
import { FORMS, type Form, type FormName, formOf, MERSENNE } from "./forms.ts";
import { InputError } from "./input-error.ts";
import { EXPONENT_BITS } from "./mersenne.ts";

/** Far past every limit of the product, and small enough that no power is costly to compute. */
const MAX_CHARACTERS = 200;
const MAX_POWER = 1000;

const DIGITS = String.raw`\d+(?:_\d+)*`;
const NOTATION = new RegExp(
  String.raw`^(?<lead>${DIGITS})(?:(?:\.(?<fraction>\d+))?e\+?(?<tens>\d+)|\^(?<power>\d+))?(?: *(?<sign>[+-]) *(?<offset>${DIGITS}))?$`,
  "i",
);

export interface Range {
  readonly from: bigint;
  readonly to: bigint;
}

const fromDigits = (digits: string): bigint => BigInt(digits.replaceAll("_", ""));

/** A whole number, zero or more. */
export function parseInteger(text: string): bigint {
  if (text.length > MAX_CHARACTERS) throw new InputError(`a number may have ${MAX_CHARACTERS} characters at most`);
  const quoted = JSON.stringify(text);
  const { lead, fraction = "", tens, power, sign, offset } = NOTATION.exec(text.trim())?.groups ?? {};
  // 70-71 is far likelier to be a mistyped range than a subtraction.
  if (!lead || (offset && !tens && !power)) {
    throw new InputError(`${quoted} is not a whole number such as 1000151, 1_000_151, 1e9 or 2^61-1`);
  }
  if (Number(tens ?? power ?? 0) > MAX_POWER) throw new InputError(`${quoted} is far above the limit of 2^128`);

  let value = fromDigits(lead + fraction);
  if (power) value **= BigInt(power);
  if (tens) {
    const zeros = Number(tens) - fraction.length;
    if (zeros < 0) throw new InputError(`${quoted} is not a whole number`);
    value *= 10n ** BigInt(zeros);
  }
  if (offset) value += sign === "-" ? -fromDigits(offset) : fromDigits(offset);
  if (value < 0n) throw new InputError(`${quoted} is negative`);
  return value;
}

const ALL_FORMS = Object.values(FORMS);
const LETTER = new RegExp(String.raw`(?<![^\s.:-])[${ALL_FORMS.map(({ letter }) => letter).join("")}](?=\d)`, "gi");

export const withoutLetters = (exponents: string): string => exponents.replace(LETTER, "");

/** The forms that the letters of an exponent or a range name, as in W67 or M11..M31. */
export function formsNamedIn(exponents: string): Form[] {
  const letters = exponents.match(LETTER)?.join().toUpperCase();
  return letters ? ALL_FORMS.filter(({ letter }) => letters.includes(letter)) : [];
}

/** Letters say the form where none is chosen. They may contradict neither the choice nor each other. */
export function agreedForm(named: readonly Form[], chosen: FormName | undefined): Form {
  const [form = MERSENNE, other] = new Set([...named, ...(chosen ? [formOf({ form: chosen })] : [])]);
  if (other) throw new InputError(`both ${form.title} and ${other.title} numbers are named: choose one`);
  return form;
}

/** Where the form is settled already, so that another's letter is a mistake. */
export function parseExponent(text: string, form: Form = MERSENNE): bigint {
  const p = parseInteger(withoutLetters(text));
  const other = formsNamedIn(text).find(({ name }) => name !== form.name);
  if (other) throw new InputError(`${other.letter}${p} is a ${other.title} number, not a ${form.title} number`);
  return p;
}

/** `A..B`, both ends included. A lone `A` is `A..A`. */
export function parseRange(text: string, parseEnd: (end: string) => bigint = parseInteger): Range {
  const [first, last = first, ...more] = text.split("..");
  const hasOtherSeparator = /^\s*[\d_]+ *[-:] *[\d_]+\s*$/.test(withoutLetters(text));
  if (!first || !last || more.length > 0 || hasOtherSeparator)
    throw new InputError(`${JSON.stringify(text)} is not a range such as 10..20`);
  const range = { from: parseEnd(first), to: parseEnd(last) };
  if (range.from > range.to) throw new InputError(`the range ${text} is reversed: ${range.from} is above ${range.to}`);
  return range;
}

/** A range of exponents, within the limit. */
export function parseExponentRange(text: string, form: Form = MERSENNE): Range {
  const range = parseRange(text, (end) => parseExponent(end, form));
  if (range.to >> BigInt(EXPONENT_BITS)) {
    throw new InputError(`exponent ${range.to} is too large: the limit is 2^${EXPONENT_BITS} - 1`);
  }
  return range;
}
