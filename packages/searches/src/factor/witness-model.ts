/**
 * How many witnesses and factors an honest worker finds, in a unit of any shape.
 *
 * The residue of a prime candidate is a kth root of 1. Once in k it is 1, and the candidate is a factor. Any other is a hit
 * under one salt in 2^t. Wherever the model is rough, or hits may come and go together, `least` is lowered to stay below the truth.
 */
import { type Form, HASH_BITS, MAX_WITNESS_BITS, type Slice, saltOf } from "@mfleet/math";
import type { Count, Selection } from "../kind.ts";
import { type Random, randomIn, secretRandom } from "../random.ts";
import { type DeepRegion, namedK } from "./depth.ts";
import { LIVE_DENSITY, liveCounter } from "./live-classes.ts";
import { sizeOf } from "./size.ts";
import type { FactorUnit } from "./unit.ts";

/**
 * A unit is given from this many witnesses to twice as many. Each costs the coordinator two short ladders, and with
 * fewer a loss of 1% would not show within 20,000 units.
 */
export const MIN_EXPECTED = 40;
/** Below this, each k is taken alone. Above it, runs double in length. */
const SINGLE_K = 16;
/** Primes above 7 make a k poorer than the model by 3.43% at most, and that evens out over a run. */
const POOREST_K = 0.035;
const POOR_K_IN_A_RUN = 3;
const MODEL_ERROR = 0.0005;
/** A few small k hold most factors, so little evens out. */
const FACTOR_MODEL_ERROR = 0.1;
/** A range falls this many deviations short of primes, or of factors, less than once in 3 x 10^6. */
const BAD_LUCK = 5;
/**
 * One salt in about Q^3 / 2^t misses most of the candidates below Q at once. A worker is held only to those candidates
 * for which such a salt is rarer than one in this many.
 */
const RARE_SALT = 2 ** 32;

export function chooseTarget(
  regions: readonly DeepRegion[],
  random: Random = secretRandom,
  minExpected = MIN_EXPECTED,
  selection?: Selection,
): Pick<FactorUnit, "witnessBits" | "salt"> {
  let primes = 0;
  for (const region of regions) {
    const largestQ = 2 * Number(region.to) * Number(namedK(region.depth, region.to).to + 1n);
    primes += sizeOf(region, selection).work / Math.log(largestQ);
  }
  const witnessBits = Math.max(0, Math.min(MAX_WITNESS_BITS, Math.floor(Math.log2(primes / minExpected))));
  return { witnessBits, salt: saltOf(randomIn({ from: 1n, to: 1n << BigInt(HASH_BITS) }, random)) };
}

/** What can be relied on of a number that chance fixed once, and that is the same each time that its range is searched. */
const despiteBadLuck = (mean: number): number => Math.max(0, mean - BAD_LUCK * Math.sqrt(mean));

/** Adds up what is expected of the slices of one unit. */
export class Expectation {
  /** 2^t. */
  readonly #primesPerWitness: number;
  /** Below this q, candidates are not hits independently of each other. */
  readonly #leastQ: number;
  /** The share of candidates that some salt makes a hit. The others have too many low zeros in their distance. */
  readonly #reachable: number;
  #factors = 0;
  /** Prime candidates that are no factors. */
  #primes = 0;
  /** Those of them that are hits independently, at the least. */
  #independentPrimes = 0;

  readonly #form: Form;

  constructor(witnessBits: number, form: Form) {
    this.#form = form;
    this.#primesPerWitness = 2 ** witnessBits;
    this.#leastQ = witnessBits === 0 ? 0 : Math.cbrt(RARE_SALT * this.#primesPerWitness);
    this.#reachable = 1 - 2 ** (witnessBits + 1 - HASH_BITS);
  }

  /** `count` is the number of slices like it. */
  add({ p, firstK, lastK }: Slice, count = 1): void {
    const [twoP, first, length] = [2 * Number(p), Number(firstK), Number(lastK - firstK + 1n)];
    const countLive = liveCounter(this.#form, p, firstK);
    const trust = 1 - MODEL_ERROR - Math.min(POOREST_K, POOR_K_IN_A_RUN / length);
    // For W(p) and an even k, the residue is a square, and so one of only k / 2 roots.
    const rootSpacing = Number(this.#form.orderOverP);
    for (let done = 0; done < length; ) {
      const k = first + done;
      const run = k < SINGLE_K ? 1 : Math.min(k, length - done);
      // 1 / ln q and 1 / k are convex, so their values at the middle of a run err on the low side.
      const middle = k + (run - 1) / 2;
      const primes = (count * LIVE_DENSITY * countLive(done, run)) / Math.log(twoP * middle + 1);
      this.#factors += primes / middle;
      this.#primes += primes * Math.max(0, 1 - (1 + rootSpacing) / 2 / middle);
      // The root -1 has the same distance for every q, so its hashes lie in a progression.
      const notPlusOrMinusOne = Math.max(0, 1 - (2 * rootSpacing) / k);
      if (twoP * k >= this.#leastQ) this.#independentPrimes += trust * primes * notPlusOrMinusOne;
      done += run;
    }
  }

  /** Salts are drawn anew, but a range that is poor in primes stays so, and must not add up to an alarm when repeated. */
  witnesses(found: number): Count {
    const least = despiteBadLuck(this.#reachable * this.#independentPrimes) / this.#primesPerWitness;
    return { found, expected: this.#primes / this.#primesPerWitness, least };
  }

  factors(found: number): Count {
    return { found, expected: this.#factors, least: (1 - FACTOR_MODEL_ERROR) * this.#factors };
  }
}
