/** The lines of worktodo.txt that ask for arithmetic modulo 2^p - 1: `PRP=`, `PRPDC=`, `Pfactor=` and `Pminus1=`. */
import { compare, InputError, isPrime, MAX_LARGE_EXPONENT, MERSENNE } from "@mfleet/math";
import { isAssignmentId, readFactors, readNumber } from "./import/facts.ts";
import { quoted } from "./lines.ts";
import { statementOf } from "./work-syntax.ts";

/** A bound that is absent is mfleet's to choose. */
interface Pminus1Job {
  readonly b1?: bigint;
  readonly b2?: bigint;
  /** The depth of trial factoring so far. */
  readonly bits?: number;
  /** The primality tests that a factor would make needless. */
  readonly testsSaved?: number;
}

/** P-1, a PRP test, or P-1 and then the test unless a factor is found. */
export interface LargeJob {
  readonly p: bigint;
  /** PrimeNet's assignment id, in upper case. */
  readonly aid?: string;
  /** The known ones: verified, prime and ascending. With any, the test is of the cofactor. */
  readonly factors: readonly bigint[];
  readonly pminus1?: Pminus1Job;
  readonly isTested: boolean;
}

type Work = Pick<LargeJob, "pminus1" | "isTested">;

interface Layout {
  readonly text: string;
  /** How many fields may follow `1,2,p,-1`. */
  readonly counts: readonly number[];
  read(fields: readonly string[], hasFactors: boolean): Work;
}

const OPENING = /^(prp|pfactor|pminus1)(?:dc)?\s*=(.*)$/i;
const ID = /^(?:[0-9a-f]{32}|n\/a|0|)$/i;
const KNOWN_FACTORS = /,\s*"([^"]*)"[\s,]*$/;

function readDecimal(field: string, what: string): number {
  if (!/^(?:\d{1,3}(?:\.\d*)?|\.\d+)$/.test(field)) throw new InputError(`${quoted(field)} is no ${what}`);
  return Number(field);
}

const readDepth = (field: string): number => Math.floor(readDecimal(field, "bit level"));

function readChoice(bits: string, tests: string): Pminus1Job | undefined {
  const choice = { bits: readDepth(bits), testsSaved: readDecimal(tests, "number of tests saved") };
  return choice.testsSaved > 0 ? choice : undefined;
}

const PRP: Layout = {
  text: 'PRP=[id,]1,2,p,-1[,bits,testsSaved[,base,type]][,"factors"]',
  counts: [0, 2, 4],
  read([bits = "0", tests = "0", base = "0", type = "0"], hasFactors) {
    // 0 asks for the default. With no known factor, types 1 and 5 are the same residue.
    if (![0n, 3n].includes(readNumber(base))) throw new InputError(`mfleet tests to base 3, not ${base}`);
    if (![0n, hasFactors ? 5n : 1n, 5n].includes(readNumber(type)))
      throw new InputError(`mfleet gives ${hasFactors ? "a cofactor residue type 5" : "residue type 1"}, not ${type}`);
    return { pminus1: readChoice(bits, tests), isTested: true };
  },
};

const PFACTOR: Layout = {
  text: 'Pfactor=[id,]1,2,p,-1,bits,testsSaved[,"factors"]',
  counts: [2],
  read([bits = "", tests = ""]) {
    const pminus1 = readChoice(bits, tests);
    if (!pminus1) throw new InputError("no bounds are worth running where a factor would save 0 tests");
    return { pminus1, isTested: false };
  },
};

const PMINUS1: Layout = {
  text: 'Pminus1=[id,]1,2,p,-1,B1,B2[,bits[,B2start]][,"factors"]',
  counts: [2, 3, 4],
  read([first = "", second = "", bits, start = "0"]) {
    // Stage 2 always begins at B1, which covers any later start. A B2 of 0 asks for the default.
    const [b1, b2] = [first, second, start].map(readNumber);
    if (!b1) throw new InputError("B1 must be above 0");
    return { pminus1: { b1, ...(b2 ? { b2 } : {}), ...(bits && { bits: readDepth(bits) }) }, isTested: false };
  },
};

const LAYOUTS: Record<string, Layout> = { prp: PRP, pfactor: PFACTOR, pminus1: PMINUS1 };

function readMersenne([k, b, n = "", c]: readonly string[]): bigint {
  const p = readNumber(n);
  if (Number(k) !== 1 || Number(b) !== 2 || Number(c) !== -1)
    throw new InputError(`${quoted([k, b, n, c].join())} is no Mersenne number, which is 1,2,p,-1`);
  if (p > MAX_LARGE_EXPONENT) throw new InputError(`the exponent ${p} is past the limit of ${MAX_LARGE_EXPONENT}`);
  if (!isPrime(p)) throw new InputError(`the exponent ${p} is not prime`);
  return p;
}

function readKnown(p: bigint, list: string): bigint[] {
  const given = list.split(",").map((field) => field.trim());
  const { facts, fault, isUnsplit } = readFactors(MERSENNE, p, given.filter(Boolean));
  if (fault || isUnsplit) throw new InputError(fault ?? "a known factor is composite: give its primes");
  return [...new Set(facts.flatMap((fact) => (fact.type === "factor" ? [fact.q] : [])))].sort(compare);
}

/** gpuowl's settings before the keyword, such as `B1=500000,B2=15000000;`. */
function boundsIn(settings: string): Pminus1Job {
  const bounds = Array.from(settings.matchAll(/B([12])\s*=\s*(\w+)/gi), ([, stage, value = ""]) => [
    `b${stage}`,
    readNumber(value),
  ]);
  return Object.fromEntries(bounds.filter(([, bound]) => bound));
}

/** `undefined` for any other line. One that is damaged, or that asks for what mfleet cannot do, is an InputError. */
export function readLargeLine(content: string): LargeJob | undefined {
  const { text, settings } = statementOf(content);
  const [, keyword = "", rest = ""] = OPENING.exec(text) ?? [];
  const layout = LAYOUTS[keyword.toLowerCase()];
  if (!layout) return undefined;
  if (rest.includes("="))
    throw new InputError(`${quoted(text)} holds more than one job; put each on a line of its own`);

  const fields = rest
    .replace(KNOWN_FACTORS, "")
    .split(",")
    .map((field) => field.trim());
  while (fields.at(-1) === "") fields.pop();
  const id = ID.test(fields[0] ?? "") ? fields.shift() : undefined;
  if (!layout.counts.includes(fields.length - 4))
    throw new InputError(`expected ${layout.text}, found ${quoted(text)}`);

  const p = readMersenne(fields.slice(0, 4));
  const factors = readKnown(p, KNOWN_FACTORS.exec(rest)?.[1] ?? "");
  const { pminus1, isTested } = layout.read(fields.slice(4), factors.length > 0);
  return {
    ...{ p, factors, isTested },
    ...(id && isAssignmentId(id) && { aid: id.toUpperCase() }),
    ...(pminus1 && { pminus1: { ...boundsIn(settings), ...pminus1 } }),
  };
}
