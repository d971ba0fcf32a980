/** The host's description of a dispatch of trial factoring, and the buffers that tell the device of it. */

import { type ClassSet, DIGIT_BITS, digitsOf, type Layout, ladderOf, ruleWordsOf, STRIP } from "@mfleet/kernels";
import { type Form, fitsMod8, formOf } from "@mfleet/math";
import type { WitnessTarget } from "../backend.ts";

/** A run of consecutive k of one exponent, whose every live class fits one segment of the sieve. */
export interface Strip {
  readonly p: bigint;
  readonly firstK: bigint;
  readonly length: number;
  readonly classes: ClassSet;
  readonly segmentWords: number;
  readonly primeCount: number;
}

/** 1/p mod M. An exponent that divides M is 11 at most, and has too few k ever to be split into classes. */
function inverseOf(p: bigint, modulus: number): number {
  const residue = Number(p % BigInt(modulus));
  for (let inverse = 1; inverse < modulus; inverse += 2) if ((inverse * residue) % modulus === 1) return inverse;
  throw new RangeError(`${p} has no inverse modulo ${modulus}`);
}

function wrongMod8Of(form: Form, p: bigint, firstK: bigint): number {
  const [twoP, first] = [2 * Number(p & 3n), Number(firstK & 3n)];
  let wrong = 0;
  for (let bit = 0; bit < 4; bit++) if (!fitsMod8(form, twoP * (first + bit) + 1)) wrong += 0x11111111 * (1 << bit);
  return wrong;
}

export function encodeStrips(strips: readonly Strip[], layout: Layout, target: WitnessTarget): Uint32Array {
  const form = formOf(target);
  const { salt0, salt1, offset0, offset1, centre0, centre1, mask0, mask1 } = ruleWordsOf(
    target.witnessBits,
    target.salt,
  );
  let [firstSegment, firstRoot, firstWord] = [0, 0, 0];
  const records = strips.map(({ p, firstK, length, classes, segmentWords, primeCount }) => {
    const [firstQ0 = 0, firstQ1 = 0, firstQ2 = 0, firstQ3 = 0, firstQ4 = 0] = digitsOf(
      2n * firstK * p + 1n,
      DIGIT_BITS,
      5,
    );
    const [twoP0 = 0, twoP1 = 0, twoP2 = 0] = digitsOf(2n * p, DIGIT_BITS, 3);
    const { startPower, doublingsFirst, doublingsSecond } = ladderOf(p * form.orderOverP, layout);
    const { modulus } = classes;
    const record = {
      firstQ0,
      firstQ1,
      firstQ2,
      firstQ3,
      firstQ4,
      twoP0,
      twoP1,
      twoP2,
      startPower,
      doublingsFirst,
      doublingsSecond,
      salt0,
      salt1,
      offset0,
      offset1,
      centre0,
      centre1,
      mask0,
      mask1,
      length,
      modulus,
      firstClass: classes.first,
      pInverse: modulus === 1 ? 0 : inverseOf(p, modulus),
      classShift: modulus === 1 ? 0 : modulus - Number(firstK % BigInt(modulus)),
      wrongMod8: modulus === 1 ? wrongMod8Of(form, p, firstK) : 0,
      firstPrime: classes.primeCount,
      primeCount,
      segmentWords,
      two: 2,
      firstSegment,
      firstRoot,
      firstWord,
    };
    firstSegment += classes.count;
    firstRoot += primeCount;
    firstWord += classes.count * segmentWords;
    return record;
  });
  return STRIP.encode(records);
}

/** For each segment, the index of its strip. */
export function encodeSegments(strips: readonly Strip[], total: number): Uint32Array {
  const words = new Uint32Array(total);
  let start = 0;
  for (const [index, { classes }] of strips.entries()) {
    words.fill(index, start, start + classes.count);
    start += classes.count;
  }
  return words;
}
