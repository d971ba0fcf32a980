/** What P-1 is likely to find, what it costs, and which bounds save the most testing. Costs are as `Size` counts them. */

import { MAX_PMINUS1_EXPONENT } from "@mfleet/math";
import { type Bounds, MAX_B1, MAX_B2, MIN_B1 } from "@mfleet/protocol";
import { squaringCost, stepOverhead } from "../costs.ts";
import { LAST_U, smoothShare } from "./dickman.ts";

/** The chance that these bounds find a factor of 2^p - 1, which has none below 2^bits. */
export function pminus1Chance(p: number, bits: number, { b1, b2 }: Bounds): number {
  const [b1Bits, b2Bits, freeBits] = [Math.log2(b1), Math.log2(b2), Math.log2(2 * p)];
  const lastBits = Math.min(p - freeBits, freeBits + b2Bits + LAST_U * b1Bits);
  let expected = 0;
  // About 1 / b factors have b bits. One of them, 2kp + 1, is found if k is smooth.
  for (let middle = Math.max(bits, freeBits) + 0.5; middle < lastBits; middle++) {
    expected += smoothShare(middle - freeBits, b1Bits, b2Bits) / middle;
  }
  return -Math.expm1(-expected);
}

/** The prime powers up to B1 have a product of about e^B1. */
export const BITS_A_B1 = Math.LOG2E;
/** Products for each bit of stage 1's exponent, with its check: from 3, and from a kept residue. */
export const PRODUCTS_A_BIT = { fresh: 1.03, extended: 1.2 };
/** Stage 2 makes about 0.75 products for each prime. Each reads two multipliers, and so takes longer than a squaring. */
export const SQUARINGS_A_PRIME = 1.1;
/** Stage 2's first powers and its checks. */
const PRODUCTS_A_RANGE = 400;
/** The gcd with its certificate, by GMP in WASM. */
const PRODUCTS_A_GCD = 4500;

/** About how many primes lie between two numbers. */
export const primesAbout = (from: number, to: number): number => (to - from) / Math.log((from + to) / 2);

export const gcdCost = (p: number): number => stepOverhead(p) + PRODUCTS_A_GCD * squaringCost(p);

export function stage2Cost(p: number, from: number, to: number): number {
  if (to <= from) return 0;
  return stepOverhead(p) + (PRODUCTS_A_RANGE + SQUARINGS_A_PRIME * primesAbout(from, to)) * squaringCost(p);
}

/** From 3, or from a residue that has reached `reachedB1`. */
export function stage1Cost(p: number, b1: number, reachedB1 = 0): number {
  if (b1 <= reachedB1) return 0;
  const productsABit = reachedB1 ? PRODUCTS_A_BIT.extended : PRODUCTS_A_BIT.fresh;
  return stepOverhead(p) + BITS_A_B1 * (b1 - reachedB1) * productsABit * squaringCost(p);
}

/** A whole run. */
export const pminus1Cost = (p: number, { b1, b2 }: Bounds): number =>
  stage1Cost(p, b1) + stage2Cost(p, b1, b2) + gcdCost(p);

export interface Pminus1Question {
  readonly p: number;
  /** Trial factoring has found nothing below 2^bits. */
  readonly bits: number;
  /** Primality tests that a factor would save. By default 1. */
  readonly testsSaved?: number | undefined;
  /** An earlier run's, which found nothing. */
  readonly done?: Bounds | undefined;
  /** Bounds that are given, and so not to be chosen. */
  readonly b1?: number | undefined;
  readonly b2?: number | undefined;
}

export interface Pminus1Plan extends Bounds {
  /** Of a factor that `done` would not have found. */
  readonly chance: number;
  readonly cost: number;
  /** The testing that it is expected to save, less its cost. */
  readonly saving: number;
}

/** Round numbers, each about a quarter above the last. */
const B1_CHOICES = [1, 10, 100, 1e3, 1e4, 1e5, 1e6]
  .flatMap((scale) => [100, 125, 160, 200, 250, 320, 400, 500, 640, 800].map((digits) => digits * scale))
  .filter((b1) => b1 <= MAX_B1);
const B2_RATIOS = [1, 10, 15, 20, 25, 30, 40];

function choicesOf({ p, testsSaved = 1, b1, b2 }: Pminus1Question): Bounds[] {
  // No chance repays a stage 1 that is half as long as the tests.
  const most = Math.max(100, (p * testsSaved) / 3);
  // A B2 below every B1 asks for stage 1 alone. Any other limits B1.
  const limit = b2 !== undefined && b2 >= MIN_B1 ? b2 : MAX_B1;
  const b1s = b1 === undefined ? B1_CHOICES.filter((each) => each <= most).map((each) => Math.min(each, limit)) : [b1];
  return b1s.flatMap((first) => {
    const b2s = b2 === undefined ? B2_RATIOS.map((ratio) => Math.min(MAX_B2, ratio * first)) : [b2];
    return b2s.map((second) => ({ b1: first, b2: Math.max(first, second) }));
  });
}

function planOf({ p, bits, testsSaved = 1, done }: Pminus1Question, bounds: Bounds): Pminus1Plan {
  const shared = done && { b1: Math.min(done.b1, bounds.b1), b2: Math.min(done.b2, bounds.b2) };
  const spent = shared ? pminus1Chance(p, bits, shared) : 0;
  const chance = Math.max(0, (pminus1Chance(p, bits, bounds) - spent) / (1 - spent));
  const cost = pminus1Cost(p, bounds);
  return { ...bounds, chance, cost, saving: chance * testsSaved * p * squaringCost(p) - cost };
}

/** Where nothing pays, the best is what gives the most chance for its cost. */
const meritOf = ({ saving, cost }: Pminus1Plan): number => (saving > 0 ? saving : saving / cost);

const CHOICES_KEPT = 4096;
const chosen = new Map<string, Bounds>();

/** The best bounds, whether or not they pay. Choosing takes milliseconds, so exponents within 4% share a choice. */
export function planPminus1(question: Pminus1Question): Pminus1Plan {
  const { bits, testsSaved, done, b1, b2 } = question;
  if (b1 !== undefined && b2 !== undefined) return planOf(question, { b1, b2: Math.max(b1, b2) });
  const typical = { ...question, p: Math.round(2 ** (Math.round(16 * Math.log2(question.p)) / 16)) };
  const name = [typical.p, bits, testsSaved, done?.b1, done?.b2, b1, b2].join();
  let bounds = chosen.get(name);
  if (!bounds) {
    const plans = choicesOf(typical).map((each) => planOf(typical, each));
    bounds = plans.reduce((best, plan) => (meritOf(plan) > meritOf(best) ? plan : best));
    if (chosen.size >= CHOICES_KEPT) chosen.clear();
    chosen.set(name, bounds);
  }
  return planOf(question, bounds);
}

/** The bounds that save the most testing, or none if P-1 would cost more than it saves or is past its limit. */
export function payingPminus1(question: Pminus1Question): Pminus1Plan | undefined {
  if (question.p > MAX_PMINUS1_EXPONENT) return undefined;
  const plan = planPminus1(question);
  return plan.saving > 0 ? plan : undefined;
}
