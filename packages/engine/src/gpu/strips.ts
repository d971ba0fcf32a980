/** The host's description of a dispatch's strips, and the buffers from which the device makes them. */
import { MAX_WORKGROUPS } from "@mfleet/codegen";
import {
  type ClassSet,
  DIGIT_BITS,
  DISPATCH,
  digitsOf,
  EXPONENT,
  type Layout,
  MAX_BUFFER_WORDS,
  RUN,
  radixBitsOf,
  ruleWordsOf,
  startBitsOf,
} from "@mfleet/kernels";
import { assert, formOf } from "@mfleet/math";
import type { WitnessTarget } from "../backend.ts";
import { wordsOf } from "./slice-table.ts";

/** A strip is consecutive k of one exponent, whose every live class fits one segment of the sieve. */
export interface StripShape {
  readonly firstK: bigint;
  readonly length: number;
  readonly classes: ClassSet;
  readonly segmentWords: number;
  readonly primeCount: number;
}

/** A strip for each of `count` exponents of the task's table, from `start`. */
export interface StripRun {
  readonly start: number;
  readonly count: number;
  readonly strip: StripShape;
  /** Its place among the dispatch's strips. */
  readonly firstStrip: number;
}

const DIGIT = 2 ** DIGIT_BITS - 1;

export function encodeDispatch(stripCount: number, layout: Layout, target: WitnessTarget): Uint32Array {
  const { orderOverP, mod8 } = formOf(target);
  const record = {
    ...ruleWordsOf(target.witnessBits, target.salt),
    stripCount,
    two: 2,
    orderOverP: Number(orderOverP),
    unfitMod8: mod8.reduce((bits, q) => bits - (1 << q), 0xff),
    radixBits: radixBitsOf(layout),
    reach: radixBitsOf(layout) + startBitsOf(layout),
  };
  return DISPATCH.encode([record]);
}

export function encodeRuns(runs: readonly StripRun[]): Uint32Array {
  let [firstSegment, firstRoot, firstWord] = [0, 0, 0];
  const records = runs.map(({ count, firstStrip, strip: { firstK, length, classes, segmentWords, primeCount } }) => {
    const [firstK0 = 0, firstK1 = 0, firstK2 = 0, firstK3 = 0, firstK4 = 0] = digitsOf(firstK, DIGIT_BITS, 5);
    const { modulus } = classes;
    const record = {
      firstK0,
      firstK1,
      firstK2,
      firstK3,
      firstK4,
      length,
      modulus,
      firstClass: classes.first,
      classCount: classes.count,
      classShift: modulus === 1 ? 0 : modulus - Number(firstK % BigInt(modulus)),
      firstPrime: classes.primeCount,
      primeCount,
      segmentWords,
      firstStrip,
      firstSegment,
      firstRoot,
      firstWord,
    };
    firstSegment += count * classes.count;
    firstRoot += count * primeCount;
    firstWord += count * classes.count * segmentWords;
    return record;
  });
  assert(
    firstSegment <= MAX_WORKGROUPS && Math.max(firstRoot, firstWord) <= MAX_BUFFER_WORDS,
    "a dispatch's strips end past the shaders' bounds",
  );
  return RUN.encode(records);
}

/** The EXPONENT records. This is all that is done for each exponent of a sweep, so it uses masks in place of `encode`. */
export function encodeExponents(table: BigUint64Array, runs: readonly StripRun[], stripCount: number): Uint32Array {
  const [source, words] = [wordsOf(table), new Uint32Array(EXPONENT.words * stripCount)];
  let place = 0;
  for (const [run, { start, count }] of runs.entries()) {
    for (let index = start; index < start + count; index++) {
      const low = source[2 * index] as number;
      const high = source[2 * index + 1] as number;
      words[place++] = low & DIGIT;
      words[place++] = ((low >>> DIGIT_BITS) | (high << (32 - DIGIT_BITS))) & DIGIT;
      words[place++] = high >>> (2 * DIGIT_BITS - 32);
      words[place++] = run;
    }
  }
  return words;
}
