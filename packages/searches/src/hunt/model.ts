/**
 * How deep a hunt trial-factors, and what each of its stages is likely to cost. Costs are as `Size` counts them.
 *
 * The chances are Wagstaff's: a number with no factor below 2^a has none below 2^b a times in b, and is prime with the
 * chance e^gamma a / p.
 */
import { FACTOR_BITS, type Range } from "@mfleet/math";
import type { HuntStage } from "@mfleet/protocol";
import { squaringCost } from "../chains/costs.ts";
import { payingPminus1 } from "../chains/pminus1/model.ts";
import { provedTestCost } from "../chains/prp/size.ts";
import { EXPONENT_COST } from "../factor/size.ts";

const E_TO_GAMMA = 1.781;
/** Below this a test takes milliseconds, and the depth hardly matters. */
const FIRST_BAND_BITS = 10;
/** The best depth grows by a bit from one band to the next: a test costs about p^2, and a level 2^bits / p. */
const BANDS_A_DOUBLING = 3;

/** What a fleet does in a second, of each kind of work. */
export interface Speeds {
  readonly factoring: number;
  readonly steps: number;
}

const firstOfBand = (band: number): number =>
  band === 0 ? 0 : Math.round(2 ** (FIRST_BAND_BITS + (band - 1) / BANDS_A_DOUBLING));

/** The exponents that share a depth with p. */
export function bandOf(p: number): Range {
  let band = Math.max(0, Math.floor((Math.log2(p) - FIRST_BAND_BITS) * BANDS_A_DOUBLING));
  while (firstOfBand(band + 1) <= p) band++;
  return { from: BigInt(firstOfBand(band)), to: BigInt(firstOfBand(band + 1) - 1) };
}

/** As good as searched from the start: the least candidate is 2p + 1 for half of all p, and 6p + 1 for the others. */
const freeBitsOf = (p: number): number => Math.log2(Math.sqrt(12) * p);

/** Of the level that ends at 2^bits. */
const levelCost = (p: number, bits: number): number => 2 ** (bits - 1) / (2 * p);

/** P-1 where it pays, and then the test. */
const settlingCost = (p: number, bits: number): number => provedTestCost(p) - (payingPminus1({ p, bits })?.saving ?? 0);

/** Where the next level would cost more than the tests that it saves, were there no P-1. `price` is that of one k. */
export function depthWithoutPminus1(p: number, price = 1): number {
  let bits = Math.ceil(freeBitsOf(p));
  while (bits < FACTOR_BITS && price * levelCost(p, bits + 1) < provedTestCost(p) / (bits + 1)) bits++;
  return bits;
}

/** The depth at which one more level no longer saves a fleet any time. It is the same for a whole band. */
export function huntDepth(exponent: number, { factoring, steps }: Speeds): number {
  const { from, to } = bandOf(exponent);
  const [p, price] = [Number(from + to) / 2, steps / factoring];
  const savingOf = (bits: number): number => settlingCost(p, bits - 1) - (1 - 1 / bits) * settlingCost(p, bits);
  let bits = depthWithoutPminus1(p, price);
  // P-1 would find some of the last levels' factors anyway.
  while (bits > freeBitsOf(p) + 1 && price * levelCost(p, bits) > savingOf(bits)) bits--;
  return bits;
}

/** The chance that an exponent which has reached `bits` has no factor up to `depth`. */
export const survivalOf = (p: number, bits: number, depth: number): number =>
  Math.min(1, Math.max(bits, freeBitsOf(p)) / depth);

/** On average, since a factor ends it. */
export function factoringCost(p: number, bits: number, depth: number): number {
  let cost = bits < depth ? EXPONENT_COST : 0;
  for (let level = bits + 1; level <= depth; level++) cost += survivalOf(p, bits, level - 1) * levelCost(p, level);
  return cost;
}

export interface OpenExponent {
  readonly p: number;
  /** It has no factor below 2^bits. */
  readonly bits: number;
  readonly hasPminus1: boolean;
  readonly isProbablePrime: boolean;
}

export interface Prospect {
  /** Those that it may go through, in order, with the chance that it does and their cost on average. */
  readonly stages: readonly { readonly name: HuntStage; readonly chance: number; readonly cost: number }[];
  readonly chanceOfPrime: number;
  readonly chanceOfFactor: number;
}

export function prospectOf({ p, bits, hasPminus1, isProbablePrime }: OpenExponent, depth: number): Prospect {
  const stage = (name: HuntStage, chance: number, cost: number): Prospect["stages"] => [{ name, chance, cost }];
  const confirmation = (chance: number): Prospect["stages"] =>
    stage("Lucas-Lehmer", chance, chance * p * squaringCost(p));
  if (isProbablePrime) return { stages: confirmation(1), chanceOfPrime: 1, chanceOfFactor: 0 };

  const survival = bits < depth ? survivalOf(p, bits, depth) : 1;
  const pminus1 = hasPminus1 ? undefined : payingPminus1({ p, bits: Math.max(bits, depth) });
  const chanceOfTest = survival * (1 - (pminus1?.chance ?? 0));
  const chanceOfPrime = Math.min(chanceOfTest, (E_TO_GAMMA * Math.max(bits, freeBitsOf(p))) / p);
  return {
    stages: [
      ...(bits < depth ? stage("trial factoring", 1, factoringCost(p, bits, depth)) : []),
      ...(pminus1 ? stage("P-1", survival, survival * pminus1.cost) : []),
      ...stage("PRP test", chanceOfTest, chanceOfTest * provedTestCost(p)),
      ...confirmation(chanceOfPrime),
    ],
    chanceOfPrime,
    chanceOfFactor: 1 - chanceOfTest,
  };
}
