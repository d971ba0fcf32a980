/**
 * 2^-(p + 1) mod q, which is half the residue, with no division and no conversion.
 *
 * With R = 2^w, write x = 2^(w - e). A Montgomery squaring doubles e, and a doubling lowers it by one, so each
 * step appends a bit to e - 1: a 0 with the doubling, a 1 without. The ladder ends at e = p + 1 + w. It starts from
 * the leading bits of p + w, as many as keep e <= 2w, since 2^(2w - e) then needs only a reduction. Where
 * reducing is much cheaper than a step, a layout asks for more of it. Barrett's step has w = 0, and starts by reductions alone.
 */

import { at, type Code, unsigned, upTo, type Value } from "@mfleet/codegen";
import { bitLength, bitsIn } from "@mfleet/math";
import { Columns } from "./columns.ts";
import { type Limbs, regroup } from "./limbs.ts";
import { type Layout, Montgomery, radixBitsOf } from "./montgomery.ts";
import { emitHash, emitVerdict, type HitRule } from "./verdict.ts";

/** Three 32-bit words, which are the same for every candidate of an exponent. */
export interface Ladder<Word> {
  /** The ladder starts from 2^startPower / 2^startBits, which is below 1. */
  readonly startPower: Word;
  /** From the lowest bit up, whether each step doubles; then a 1 that ends the word. Few exponents need the second. */
  readonly doublingsFirst: Word;
  readonly doublingsSecond: Word;
}

export const STEPS_A_WORD = 31;

export const startBitsOf = (layout: Layout): number => layout.startBits ?? radixBitsOf(layout);

const WORD = 2 ** 32;

/** The bits of high * 2^32 + low from `lowest` up, as many as a word holds. */
function bitsFrom(high: number, low: number, lowest: number): number {
  if (lowest >= 32) return Math.floor(high / ((1 << (lowest - 32)) >>> 0));
  return lowest === 0 ? low : ((high << (32 - lowest)) | (low >>> lowest)) >>> 0;
}

function doublingsOf(bits: number, steps: number): number {
  let word = 1;
  for (let bit = 0; bit < steps; bit++) word = (word << 1) | (~(bits >>> bit) & 1);
  return word >>> 0;
}

/** For 2^-(p + 1), with p below 2^65. A sweep asks for each of its exponents, so all the work is in doubles. */
export function ladderOf(p: bigint | number, layout: Layout): Ladder<number> & { readonly steps: number } {
  const w = radixBitsOf(layout);
  const reach = w + startBitsOf(layout);
  // The path is p + w.
  const sum = (typeof p === "number" ? p >>> 0 : Number(BigInt.asUintN(32, p))) + w;
  const high = (typeof p === "number" ? Math.floor(p / WORD) : Number(p >> 32n)) + Math.floor(sum / WORD);
  const low = sum >>> 0;
  let steps = Math.max(0, (high > 0 ? 32 + bitsIn(high) : bitsIn(low)) - bitsIn(reach - 1));
  if (bitsFrom(high, low, steps) >= reach) steps++;
  const later = Math.max(0, steps - STEPS_A_WORD);
  return {
    startPower: reach - 1 - bitsFrom(high, low, steps),
    steps,
    doublingsFirst: doublingsOf(bitsFrom(high, low, later), steps - later),
    doublingsSecond: doublingsOf(low, later),
  };
}

/** The limbs of 2^startPower, whose reduction is the ladder's first residue. */
function emitStart(code: Code, layout: Layout, ladder: Ladder<Value>): Value[] {
  const startPower = code.assume(ladder.startPower, upTo(radixBitsOf(layout) - 1));
  const startLimb = code.divide(startPower, layout.limbBits);
  const startBit = code.shiftLeft(1, code.remainder(startPower, layout.limbBits));
  return Array.from({ length: layout.limbCount }, (_, index) => code.select(code.equal(startLimb, index), startBit, 0));
}

/** A loop over the ladder's steps. `step` is told by a scalar 0 or 1 whether to double. */
export function emitSteps(code: Code, ladder: Ladder<Value>, step: (doubling: Value) => void): void {
  const [doublings, next] = [code.copy(ladder.doublingsFirst), code.copy(ladder.doublingsSecond)];
  code.loop(() => {
    code.breakWhen(code.lessThan(doublings, 2));
    code.loop(() => {
      step(code.lowBits(doublings, 1));
      code.assign(doublings, code.shiftRight(doublings, 1));
      code.breakWhen(code.lessThan(doublings, 2));
    });
    code.assign(doublings, next);
    code.assign(next, 1);
  });
}

/** Takes each field from its start to 2^-(p + 1), all in one loop. */
function emitLadders(code: Code, fields: readonly Montgomery[], ladder: Ladder<Value>, start: Limbs): Value[][] {
  const chains = fields.map((field) => ({ field, x: field.variables(field.reduce(field.columnsOf(start))) }));
  emitSteps(code, ladder, (doubling) => {
    for (const { field, x } of chains) field.assign(x, field.square(x, doubling));
  });
  return chains.map(({ x }) => x);
}

export interface HitTest {
  /** Limbs. A candidate is q = first + index * stride, modulo R, and must be odd and below 2^layout.bits. */
  readonly first: Limbs;
  readonly stride: Limbs;
  readonly ladder: Ladder<Value>;
  readonly rule: HitRule;
}

export function emitCandidate(
  code: Code,
  { limbBits, limbCount }: Layout,
  { first, stride }: HitTest,
  index: Value,
): Value[] {
  const sum = new Columns(code, limbBits);
  const indexLimbs =
    code.target.multiplier === "wide"
      ? [index]
      : regroup(code, [index], 32, limbBits, Math.ceil(bitLength(index.max) / limbBits));
  for (let column = 0; column < limbCount; column++) {
    sum.add(column, code.assume(at(first, column), unsigned(limbBits)));
    for (const [i, limb] of indexLimbs.slice(0, column + 1).entries()) {
      sum.addProduct(column, limb, code.assume(at(stride, column - i), unsigned(limbBits)));
    }
  }
  return Array.from({ length: limbCount }, (_, column) => sum.limb(column));
}

/**
 * Sets up for an exponent, and gives the test: for each index, a mask that says whether its candidate's residue is a hit, as
 * `isHit` defines one. Indexes are below 2^32, and tighter bounds save multiplies. A step is one chain of dependent
 * products, so several hide each other's latency.
 */
export function hitTestsFor(code: Code, layout: Layout, test: HitTest): (indexes: readonly Value[]) => Value[] {
  // NVIDIA's assembler would not take this out of the loop over the candidates.
  const start = emitStart(code, layout, test.ladder);
  return (indexes) => {
    const fields = indexes.map((index) => new Montgomery(code, layout, emitCandidate(code, layout, test, index)));
    return emitLadders(code, fields, test.ladder, start).map((halfResidue, index) =>
      emitVerdict(code, emitHash(at(fields, index), halfResidue, test.rule), test.rule),
    );
  };
}
