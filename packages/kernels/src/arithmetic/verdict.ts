/**
 * The one comparison by which every kernel finds its hits, as `isHit` defines them.
 *
 * Under the mask a witness's hash is 0, as a factor's is, so the comparison gets the same word from both. Nothing here branches.
 */

import { at, type Code, toValue, unsigned, type Value } from "@mfleet/codegen";
import { HASH_BITS, HASH_OFFSET, windowOf } from "@mfleet/math";
import { Columns } from "./columns.ts";
import { digitsOf, type Limbs, regroup } from "./limbs.ts";
import type { Layout, Montgomery } from "./montgomery.ts";

/** These are wide limbs as they stand. */
const RULE_DIGIT_BITS = 30;
export const RULE_DIGIT_MAX = 2 ** RULE_DIGIT_BITS - 1;

/** A `HitRule`, as two digits for each of its numbers. */
export const RULE_WORDS = ["salt0", "salt1", "offset0", "offset1", "centre0", "centre1", "mask0", "mask1"] as const;
export type RuleWord = (typeof RULE_WORDS)[number];

/** Host side. */
export function ruleWordsOf(witnessBits: number, salt: number): Record<RuleWord, number> {
  const { centre, mask } = windowOf(witnessBits);
  const digits = [BigInt(salt), HASH_OFFSET * BigInt(salt), centre, mask].flatMap((n) =>
    digitsOf(BigInt.asUintN(HASH_BITS, n), RULE_DIGIT_BITS, 2),
  );
  return Object.fromEntries(RULE_WORDS.map((word, index) => [word, at(digits, index)])) as Record<RuleWord, number>;
}

/** In the limbs of a hash. Where doubles hold the residues, that is a single one. */
export interface HitRule {
  readonly salt: Limbs;
  /** HASH_OFFSET * salt. This and the centre are added by products, at no cost. */
  readonly offset: Limbs;
  readonly centre: Limbs;
  readonly mask: Limbs;
}

export function emitRule(code: Code, layout: Layout, read: (word: RuleWord) => Value): HitRule {
  const limbBits = layout.floatDigits ? HASH_BITS : layout.limbBits;
  const limbsOf = (name: keyof HitRule): Value[] => {
    const low = code.assume(read(`${name}0`), unsigned(RULE_DIGIT_BITS));
    const high = code.assume(read(`${name}1`), unsigned(HASH_BITS - RULE_DIGIT_BITS));
    return regroup(code, [low, high], RULE_DIGIT_BITS, limbBits, Math.ceil(HASH_BITS / limbBits));
  };
  // Where two limbs hold a hash, one column holds a whole addend.
  const asAddend = (limbs: Limbs): Limbs =>
    limbs.length === 2 ? [code.addProduct(at(limbs, 1), toValue(2 ** limbBits), at(limbs, 0))] : limbs;
  return {
    salt: limbsOf("salt"),
    offset: asAddend(limbsOf("offset")),
    centre: asAddend(limbsOf("centre")),
    mask: limbsOf("mask"),
  };
}

/**
 * a * b + addend, in as many limbs as `a` has. Its limbs may be two bits too long, and any top limb may hold anything above
 * its own bits, as the result's does.
 */
function lowProduct(code: Code, limbBits: number, a: Limbs, b: Limbs, addend: Limbs): Value[] {
  const top = a.length - 1;
  const columns = new Columns(code, limbBits);
  for (const [column, limb] of addend.entries()) columns.add(column, limb);
  for (let i = 0; i < top; i++) for (let j = 0; i + j < top; j++) columns.addProduct(i + j, at(a, i), at(b, j));
  const lower = Array.from({ length: top }, (_, column) => columns.limb(column));
  return [...lower, a.reduce((sum, limb, i) => code.multiplyLow(limb, at(b, top - i), sum), columns.sum(top))];
}

/** `hashOf` plus the centre, from where the ladder ends. Bits past HASH_BITS are left to the mask. */
export function emitHash(field: Montgomery, halfResidue: Limbs, { salt, offset, centre }: HitRule): Value[] {
  const { code, layout } = field;
  const { limbBits } = layout;
  const lowLimbsOf = (limbs: Limbs): Value[] => salt.map((_, index) => limbs[index] ?? toValue(0));
  const [y, q] = [lowLimbsOf(field.canonical(halfResidue)), lowLimbsOf(field.modulus)];
  // The complement of q is -q - 1, so no limb of 2y - q - 1 borrows.
  const distance = y.map((limb, index) =>
    code.add(code.shiftLeft(limb, 1), code.subtract(unsigned(limbBits).max, at(q, index))),
  );
  return lowProduct(code, limbBits, distance, lowProduct(code, limbBits, q, salt, offset), centre);
}

/** A mask: whether a hash is a hit's. */
export function emitVerdict(code: Code, hash: Limbs, { mask }: HitRule): Value {
  const setBits = hash.map((limb, index) => code.and(limb, at(mask, index))).reduce((a, b) => code.or(a, b));
  return code.equal(setBits, 0);
}
