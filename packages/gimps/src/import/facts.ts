/** What a line of an imported file can say, and the checks that every format shares. */
import {
  divides,
  EXPONENT_BITS,
  FACTOR_BITS,
  type Form,
  formsNamedIn,
  InputError,
  isFactor,
  isPrime,
  max,
  powMod,
  splitDivisor,
} from "@mfleet/math";
import { quoted } from "../lines.ts";

/** A factor is proved. The rest is somebody's word. */
export type Fact = { readonly p: bigint } & (
  | { readonly type: "factor"; readonly q: bigint }
  /**
   * 2^fromBits < q < 2^toBits is searched: the levels that the line itself names, from 0 if it names only a depth.
   * An echo, as a work line is, may only repeat what mfleet itself said.
   */
  | { readonly type: "depth"; readonly fromBits: number; readonly toBits: number; readonly isEcho: boolean }
  /** Everything below 2^bits is assumed to be searched. */
  | { readonly type: "assumed"; readonly bits: number; readonly isEcho: boolean }
  | { readonly type: "pminus1"; readonly b1: bigint; readonly b2: bigint }
  | { readonly type: "test"; readonly isPrime: boolean }
);

/** What became of one line. A line with a fault still gives the factors in it that are true. */
export interface Reading {
  readonly facts: readonly Fact[];
  readonly fault?: string;
  /** The form that the line is about, where that is its fault. */
  readonly otherForm?: Form;
  /** Completes "Passed over 3 lines: ...", for a sound line with nothing to keep. */
  readonly passedAs?: string;
  /** It held a composite factor that could not be split. */
  readonly isUnsplit?: boolean;
  /** Its primality test met errors. */
  readonly hadErrors?: boolean;
  /** What it holds that means nothing here, such as `the column "found"`. */
  readonly unread?: readonly string[];
  /** A server gave out this work, and servers give out a level only after those below it. */
  readonly hasAssignmentId?: boolean;
  /** Where the work of a `Factor=` line would start. */
  readonly unfinished?: { readonly p: bigint; readonly fromBits: number; readonly isEcho: true };
}

/** Of an error code, or a count of errors. */
export const showsErrors = (code: string): boolean => /[^0]/.test(code.replace(/^0x/, ""));

/** Programs write zeros where they have no id. */
export const isAssignmentId = (text: string): boolean => /^(?!0+$)[0-9a-f]{32}$/i.test(text);

export const passed = (passedAs: string): Reading => ({ facts: [], passedAs });
export const notAbout = ({ title }: Form): Reading => passed(`not about a ${title} number`);
export const NOTHING_TO_KEEP = passed("no factor, depth or outcome");
export const COMPOSITE_EXPONENT = passed("a composite exponent");

/** Bounds the time that one line's primality test can take. */
const MAX_DIGITS = 400;
export const MAX_FACTORS_ON_A_LINE = 64;
export const WHOLE_NUMBER = /^[MW]?(\d+)(?:\.0+)?$/i;

const GROUPED = /^\d{1,3}(?:[,\s]\d{3})+$/;
const SCIENTIFIC = /^(\d)\.(\d+)e\+?(\d+)$/i;

/** A spreadsheet's spellings of a number are taken where they have lost no digit. */
function digitsOf(field: string): string | undefined {
  const plain = WHOLE_NUMBER.exec(field)?.[1];
  if (plain) return plain;
  const [, lead, fraction, tens] = SCIENTIFIC.exec(field) ?? [];
  if (fraction?.length === Number(tens)) return `${lead}${fraction}`;
  return GROUPED.test(field) ? field.replace(/\D/g, "") : undefined;
}

export function readNumber(field: string): bigint {
  const digits = digitsOf(field);
  if (!digits) {
    const cause = /^[\d.,]+e\+?\d+$/i.test(field) ? "has been rounded, as spreadsheets do" : "is not a whole number";
    throw new InputError(`${quoted(field)} ${cause}`);
  }
  if (digits.length > MAX_DIGITS) throw new InputError(`${quoted(field)} has more than ${MAX_DIGITS} digits`);
  return BigInt(digits);
}

/** A line about another form of number than the one that is being imported. */
export class OtherForm extends InputError {
  readonly form: Form;

  constructor(form: Form) {
    super(`it is about a ${form.title} number`);
    this.form = form;
  }
}

/** Files list an exponent's lines together. */
let lastPrime = 2n;

export function readExponent(form: Form, field: string, test = isPrime): bigint {
  const p = readNumber(field);
  const other = formsNamedIn(field).find(({ name }) => name !== form.name);
  if (other) throw new OtherForm(other);
  if (p >> BigInt(EXPONENT_BITS)) throw new InputError(`the exponent ${p} is not below 2^${EXPONENT_BITS}`);
  if (p !== lastPrime && !test(p)) throw new InputError(`the exponent ${p} is not prime`);
  if (p < form.firstExponent) throw new InputError(`${form.letter}${p} is no ${form.title} number`);
  lastPrime = p;
  return p;
}

/** P-1 and ECM are also run on composite exponents. Such a line is sound if its factors divide the number. */
export function passComposite(form: Form, exponent: string, factors: readonly string[]): Reading | undefined {
  const n = readNumber(exponent);
  if (n < 4n || n >> BigInt(EXPONENT_BITS) || n === lastPrime || isPrime(n)) return undefined;
  const isDivisor = (q: bigint): boolean => q > 1n && powMod(2n, n, q) === (q + form.sign) % q;
  const isSound = factors.length <= MAX_FACTORS_ON_A_LINE && factors.map(readNumber).every(isDivisor);
  return isSound ? COMPOSITE_EXPONENT : undefined;
}

export function readLevel(field: string): number {
  const bits = readNumber(field);
  if (bits > FACTOR_BITS) throw new InputError(`the bit level ${bits} is past the limit of ${FACTOR_BITS}`);
  return Number(bits);
}

export function readLevels(from: string | undefined, to: string): { fromBits: number; toBits: number } {
  const [fromBits, toBits] = [from ? readLevel(from) : 0, readLevel(to)];
  if (fromBits >= toBits) throw new InputError(`bit levels ${fromBits} to ${toBits} hold nothing`);
  return { fromBits, toBits };
}

export function pminus1Fact(p: bigint, first: string, second: string | undefined): Fact {
  const [b1, b2] = [readNumber(first), readNumber(second || first)];
  if (b1 === 0n || (b1 | b2) >> 64n) throw new InputError("the bounds of P-1 must be from 1 to 2^64 - 1");
  return { p, type: "pminus1", b1, b2: max(b1, b2) };
}

/** A divisor that cannot be split still proves its number composite. */
export function readDivisor(form: Form, p: bigint, q: bigint): Reading {
  if (isFactor(form, p, q)) return { facts: [{ p, type: "factor", q }] };
  if (!divides(form, p, q)) return { facts: [], fault: `${q} is not a factor of ${form.letter}${p}` };
  const { primes, rest } = splitDivisor(p, q);
  if (primes[0] === q) return { facts: [], fault: `${q} is ${form.letter}${p} itself` };
  const facts = primes.map((prime): Fact => ({ p, type: "factor", q: prime }));
  return { facts: facts.length > 0 ? facts : [{ p, type: "test", isPrime: false }], isUnsplit: rest > 1n };
}

/** Turns a refusal into a fault of the line. */
export function attempt<Read>(read: () => Read): Read | Reading {
  try {
    return read();
  } catch (error) {
    if (error instanceof OtherForm) return { facts: [], fault: error.message, otherForm: error.form };
    if (error instanceof InputError) return { facts: [], fault: error.message };
    throw error;
  }
}

/** A line's factors, and what else it says. That is believed only if every factor is true. */
export function readFactors(
  form: Form,
  p: bigint,
  fields: readonly string[],
  readRest: () => Fact[] = () => [],
): Reading {
  if (fields.length > MAX_FACTORS_ON_A_LINE) throw new InputError(`more than ${MAX_FACTORS_ON_A_LINE} factors`);
  const readings = fields.map((field) => attempt(() => readDivisor(form, p, readNumber(field))));
  if (readings.every(({ fault }) => !fault)) readings.push(attempt(() => ({ facts: readRest() })));
  const facts = readings.flatMap((reading) => reading.facts);
  const fault = readings.find((reading) => reading.fault)?.fault;
  if (facts.length === 0 && !fault) return NOTHING_TO_KEEP;
  return { facts, fault, isUnsplit: readings.some(({ isUnsplit }) => isUnsplit) };
}

/** A line that reads back as this fact, for sending it to a coordinator. */
export function factLine(fact: Fact, form: Form): string {
  const { p } = fact;
  switch (fact.type) {
    case "factor":
      return `${form.letter}${p} has a factor: ${fact.q}`;
    case "depth":
      return `${form.letter}${p} no factor from 2^${fact.fromBits} to 2^${fact.toBits}${fact.isEcho ? " (echo)" : ""}`;
    case "assumed":
      return `${form.letter}${p} assumed searched to 2^${fact.bits}${fact.isEcho ? " (echo)" : ""}`;
    case "pminus1":
      return `${form.letter}${p} completed P-1, B1=${fact.b1}, B2=${fact.b2}`;
    case "test":
      return `${form.letter}${p} is ${fact.isPrime ? "" : "not "}prime.`;
  }
}
