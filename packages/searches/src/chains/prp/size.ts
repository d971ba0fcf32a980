/** What a PRP test with its proof costs in time and in disk, and so which power the proof gets. */
import { residueBytesOf } from "@mfleet/math";
import { squaringCost, stepOverhead } from "../costs.ts";
import { PRODUCTS_A_JOIN } from "./folding.ts";

/** A higher power would save less than a thousandth of the test, for twice the disk. */
const MOST_USUAL_POWER = 10;
/** A test takes at most this share of the free disk, while that leaves it LEAST_FAIR_POWER, so that many can run at once. */
const FAIR_SHARE = 1 / 8;
const LEAST_FAIR_POWER = 3;

/** Making a proof costs 2^power joins, and verifying it p / 2^power squarings. This makes their sum least. */
export const usualPowerOf = (p: number): number =>
  Math.min(MOST_USUAL_POWER, Math.max(1, Math.round(Math.log2(p / PRODUCTS_A_JOIN) / 2)));

/** Its points, its middles, as many subtrees, and the ends of a few steps. */
export const mostResiduesOfTest = (power: number): number => 2 ** power + 2 * power + 4;

export const diskOfTest = (p: number, power: number): number => mostResiduesOfTest(power) * residueBytesOf(p);

/** None if not even power 1 fits. A power that was `asked` for is lowered only if it does not fit at all. */
export function powerToFit(p: number, freeBytes: number, asked?: number): number | undefined {
  for (let power = asked ?? usualPowerOf(p); power >= 1; power--) {
    const share = asked === undefined && power > LEAST_FAIR_POWER ? FAIR_SHARE : 1;
    if (diskOfTest(p, power) <= share * freeBytes) return power;
  }
  return undefined;
}

/** The coordinator's reduction of a proof, and a worker's squarings after it. */
export const verificationCost = (p: number, power: number): number =>
  2 * stepOverhead(p) + (2 * (power + 1) * PRODUCTS_A_JOIN + p / 2 ** power) * squaringCost(p);

export const provedTestCost = (p: number, power = usualPowerOf(p)): number =>
  stepOverhead(p) + (p + 2 ** power * PRODUCTS_A_JOIN) * squaringCost(p) + verificationCost(p, power);
