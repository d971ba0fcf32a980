/** The state and the depth of one exponent with no factor, from the k that are searched here and from what others say. */
import { FACTOR_BITS, type Form, lastKBelow, lastPossibleK, min, type Range, squareRoot } from "@mfleet/math";
import {
  bitLevels,
  type Depth,
  kRangeOf,
  lengthOf,
  levelOf,
  mergeRanges,
  overlapOf,
  subtractRanges,
} from "@mfleet/searches";
import { isOfLevels, kOnWord, levelsOf, type Statements, verdictOf } from "../ledger/statements.ts";
import { HERE } from "../ledger/stores/source-store.ts";

/** Up to here, the size of the number itself bounds k. */
export const LAST_TINY_EXPONENT = 2n * BigInt(FACTOR_BITS);

export interface Reach {
  /** All k that are searched here or on another's word, merged. */
  readonly known: readonly Range[];
  /** Everything below 2^bits is among them. */
  readonly bits: number;
  /** The same with nobody's word. */
  readonly ownBits: number;
  /** Those that vouch for some of that depth which is not searched here. */
  readonly sources: readonly number[];
}

/** How far merged ranges of k reach without a gap. */
export function unbrokenPartOf(p: bigint, [first]: readonly Range[]): { k: bigint; bits: number } {
  if (first?.from !== 1n) return { k: 0n, bits: 0 };
  return { k: first.to, bits: first.to >= lastPossibleK(p) ? FACTOR_BITS : levelOf(p, first.to + 1n) - 1 };
}

/** Levels that are too low to hold a candidate leave no k on record, and count as they were given. */
function bitsOf(p: bigint, k: readonly Range[], depths: readonly Depth[]): number {
  const levels = depths.filter(({ unit }) => unit === "bits").map(({ to }) => Number(to));
  if (levels.length > 0 && lastPossibleK(p) === 0n) return FACTOR_BITS;
  return unbrokenPartOf(p, k).bits || Math.max(0, ...levels.filter((bits) => lastKBelow(p, bits) === 0n));
}

/** `searched` is the k that `depths` really covered, which a stop may have cut short. */
export function reachOf(
  p: bigint,
  depths: readonly Depth[],
  searched: readonly Range[],
  statements: Statements,
): Reach {
  const ownBits = bitsOf(p, searched, depths);
  const said = statements.filter(isOfLevels);
  if (said.length === 0) return { known: searched, bits: ownBits, ownBits, sources: [] };
  const known = mergeRanges([...kOnWord(p, said), ...searched]);
  const bits = bitsOf(p, known, [...depths, ...said.map(levelsOf)]);
  const lacking = subtractRanges(kRangeOf(bitLevels(0, bits), p), searched);
  const needed = said.filter((each) => lacking.some((k) => lengthOf(overlapOf(k, kRangeOf(levelsOf(each), p)))));
  return { known, bits, ownBits, sources: [...new Set(needed.map(({ source }) => source))] };
}

/** A number with no factor up to its square root is prime. Only work done here shows that. */
function isPrimeByTrial({ sign }: Form, p: bigint, depths: readonly Depth[], searched: readonly Range[]): boolean {
  if (p > LAST_TINY_EXPONENT || depths.length === 0) return false;
  const lastK = (squareRoot(((1n << p) - sign) / (2n - sign)) - 1n) / (2n * p);
  return unbrokenPartOf(p, searched).k >= min(lastK, lastPossibleK(p));
}

export interface Verdict {
  readonly outcome: "prime" | "composite";
  readonly source: number;
}

export function settlementOf(
  form: Form,
  p: bigint,
  depths: readonly Depth[],
  searched: readonly Range[],
  statements: Statements,
): Verdict | undefined {
  if (isPrimeByTrial(form, p, depths, searched)) return { outcome: "prime", source: HERE };
  const test = verdictOf(form, p, statements);
  return test && { outcome: test.type === "prime" ? "prime" : "composite", source: test.source };
}

export function sourceOf({ bits, ownBits }: Pick<Reach, "bits" | "ownBits">): "here" | "reported" | null {
  if (bits === 0) return null;
  return ownBits >= bits ? "here" : "reported";
}
