/**
 * Units whose answers are known, to check a worker with. They are ordinary units, placed anew each time, and as like
 * the work that they vouch for as can be. Each width of q has a kernel of its own, and where one ends depends on the
 * device, so every bit level of that work is checked.
 */
import {
  bitLength,
  type Form,
  isPrime,
  knownFactorsOf,
  lastKBelow,
  max,
  min,
  type Range,
  SWEEP_BITS,
  unlistedFactor,
} from "@mfleet/math";
import type { Row } from "../findings.ts";
import type { CheckEffort, Region, WorkDone } from "../kind.ts";
import { type Random, randomIn, secretRandom } from "../random.ts";
import { lengthOf, mergeRanges } from "../ranges.ts";
import { type DeepRegion, deep, kRangeOf, levelOf } from "./depth.ts";
import { selectedIn } from "./selected.ts";
import { isSweep, LEAST_SWEEP_WIDTH } from "./sweep.ts";
import type { FactorUnit } from "./unit.ts";
import { chooseTarget } from "./witness-model.ts";

/** With these lengths a short check is small enough for the verifier to compute again, witness for witness. */
const LEVELS_A_CHECK = 20;
const WIDEST_LEVEL_K = 4096n;
/** It holds a dozen primes at 64 bits, of which half or all are witnesses. */
const LEVEL_K = 512n;
const WITNESSES_A_LEVEL = 6;
const AROUND_FACTOR_K = 128n;
const LEAST_FACTORS = 3;
const SHORT_WITNESSES = 64;
/** No kernel ends below this level, and lower ones have too few k. */
const LOWEST_LEVEL = 21;
/** A sweep of this many k is computed again too, as it has a thousand exponents at most. One in ten has a factor in its first. */
const SWEEP_K = 8n;

/** Only long slices reach the deep sieve. A loss of half there gives this many witnesses a count that is sure to tell. */
const LONG_WITNESSES = 256;
export const MIN_LONG_K = 2 ** 20;
/** Enough for the count to settle a doubt in a few checks. */
const DOUBT_K = 4 * MIN_LONG_K;
/** A factor this deep has room for a long slice of its own width around it. */
const DEEP_K = 1n << 39n;

const kOf = ([p, q]: Row): bigint => q / (2n * p);

/** A run of k that holds `k` at a random place. */
function around(p: bigint, k: bigint, length: bigint, random: Random): DeepRegion {
  const from = max(1n, k - randomIn({ from: 0n, to: length - 1n }, random));
  return { from: p, to: p, depth: { unit: "k", from, to: from + length - 1n } };
}

function levelsOf(region: Region): [lowest: number, highest: number] {
  const { from, to, depth } = deep(region);
  const highest = Math.max(LOWEST_LEVEL, levelOf(to, max(1n, kRangeOf(depth, to).to)));
  return [Math.min(highest, Math.max(LOWEST_LEVEL, levelOf(from, kRangeOf(depth, from).from))), highest];
}

function primeUpTo(n: bigint): bigint {
  let p = (n - 1n) | 1n;
  while (!isPrime(p)) p -= 2n;
  return p;
}

/** A run of k within a level: of the work's own exponent or, where that has too few there, of one that has enough. */
function sliceAt(level: number, exponent: bigint, length: bigint, random: Random): DeepRegion {
  const kOfLevel = (p: bigint): Range => kRangeOf({ unit: "bits", from: BigInt(level - 1), to: BigInt(level) }, p);
  const own = primeUpTo(max(3n, exponent));
  const roomy = min(1n << 62n, (1n << BigInt(level - 2)) / length);
  const p = lengthOf(kOfLevel(own)) >= length ? own : primeUpTo(randomIn({ from: roomy / 2n, to: roomy - 1n }, random));
  const k = kOfLevel(p);
  const from = randomIn({ from: k.from, to: k.to - length + 1n }, random);
  return { from: p, to: p, depth: { unit: "k", from, to: from + length - 1n } };
}

function unitOf(form: Form, regions: DeepRegion[], witnesses: number, random: Random): FactorUnit {
  return { form: form.name, regions, stops: [], stopAfter: "never", ...chooseTarget(regions, random, witnesses) };
}

/** Those nearest in width come first. */
function factorsNear(form: Form, level: number): Row[] {
  const distanceOf = ([, q]: Row): number => Math.abs(bitLength(q) - level);
  return knownFactorsOf(form).toSorted((a, b) => distanceOf(a) - distanceOf(b));
}

/** The nearest on both sides of each level, so that a worker which loses all factors past some width loses one of them. */
function factorsAround(form: Form, levels: readonly number[], random: Random): Row[] {
  const widest = Math.max(...levels);
  const beside = levels.flatMap((level) =>
    [1, -1].flatMap((side) =>
      factorsNear(form, level)
        .filter(([, q]) => side * (bitLength(q) - level) >= 0)
        .slice(0, 1),
    ),
  );
  return [
    ...new Set([...factorsNear(form, widest).slice(0, LEAST_FACTORS), ...beside]),
    unlistedFactor(form, widest, random()),
  ];
}

/** A k that is in a unit twice would repeat its witness. */
function withoutRepeats(slices: readonly DeepRegion[]): DeepRegion[] {
  return [...new Set(slices.map(({ from }) => from))].flatMap((p) =>
    mergeRanges(slices.filter(({ from }) => from === p).map(({ depth }) => depth)).map(
      (k): DeepRegion => ({ from: p, to: p, depth: { unit: "k", ...k } }),
    ),
  );
}

/** `levels` come widest first. */
function shortCheck(form: Form, levels: readonly [level: number, exponent: bigint][], random: Random): FactorUnit {
  const own = levels.map(([level, exponent], index) =>
    sliceAt(level, exponent, index === 0 ? WIDEST_LEVEL_K : LEVEL_K, random),
  );
  const factors = factorsAround(
    form,
    levels.map(([level]) => level),
    random,
  );
  const slices = withoutRepeats([
    ...own,
    ...factors.map((known) => around(known[0], kOf(known), AROUND_FACTOR_K, random)),
  ]);
  return unitOf(form, slices, Math.max(SHORT_WITNESSES, WITNESSES_A_LEVEL * levels.length), random);
}

/** The narrowest sweeps that there are, from somewhere in a wider one: its first k and, if it goes further, its last. */
function sweepChecks(form: Form, like: Region, random: Random): FactorUnit[] {
  const from = randomIn({ from: like.from, to: like.to - LEAST_SWEEP_WIDTH }, random);
  const to = from + LEAST_SWEEP_WIDTH;
  const lastK = kRangeOf(deep(like).depth, to).to;
  const ends = [min(SWEEP_K, lastKBelow(to, SWEEP_BITS)), ...(lastK > SWEEP_K ? [lastK] : [])];
  return ends.map((end) =>
    unitOf(
      form,
      [{ from, to, depth: { unit: "k", from: max(1n, end - SWEEP_K + 1n), to: end } }],
      SHORT_WITNESSES,
      random,
    ),
  );
}

/** It is known by its factor and by its count. There is none too short for the deep sieve. */
function longCheck(form: Form, like: Region, length: number, random: Random): FactorUnit | undefined {
  const factor = factorsNear(form, levelsOf(like)[1]).find((known) => kOf(known) > DEEP_K);
  if (length < MIN_LONG_K || !factor) return undefined;
  return unitOf(form, [around(factor[0], kOf(factor), BigInt(Math.floor(length)), random)], LONG_WITNESSES, random);
}

/** The parts for the units of one form. */
function checksOfForm(form: Form, units: readonly (readonly Region[])[], random: Random): FactorUnit[] {
  // Each level that they reached, with an exponent that they had there.
  const levels = new Map<number, bigint>();
  for (const region of units.flat()) {
    const [lowest, highest] = levelsOf(region);
    for (let level = lowest; level <= highest; level++) if (!levels.has(level)) levels.set(level, region.to);
  }
  const sweeps = units.flatMap(([region, other]) => (region && !other && isSweep(deep(region)) ? region : []));
  const [widest] = sweeps.sort((a, b) => levelsOf(b)[1] - levelsOf(a)[1]);
  const inOrder = [...levels].sort(([a], [b]) => b - a);
  const shorts: FactorUnit[] = [];
  while (inOrder.length > 0) shorts.push(shortCheck(form, inOrder.splice(0, LEVELS_A_CHECK), random));
  return [...shorts, ...(widest ? sweepChecks(form, widest, random) : [])];
}

/**
 * The check that vouches for some units of trial factoring, given newest first. Each form has its own kernels, and
 * sweeps have a sieve of their own. The last part may be a long one.
 */
export function checkUnits(
  done: readonly WorkDone[],
  { cost, isInDoubt }: CheckEffort,
  random: Random = secretRandom,
): FactorUnit[] {
  const longK = Math.max(cost, isInDoubt ? DOUBT_K : 0);
  const forms = new Map(done.map(({ form }) => [form.name, form]));
  const parts = [...forms.values()].flatMap((form) =>
    checksOfForm(
      form,
      done.filter((unit) => unit.form.name === form.name).map(({ regions }) => regions),
      random,
    ),
  );
  const [newest] = done;
  const long = newest?.regions[0] && longCheck(newest.form, newest.regions[0], longK, random);
  return long ? [...parts, long] : parts;
}

/** A unit that looks again for the factors of regions, which must not overlap. It has few other witnesses. */
export function rerunUnit({ form, regions, selection }: WorkDone, stops: readonly Row[], random: Random): FactorUnit {
  return {
    ...unitOf(form, regions.map(deep), 1, random),
    selected: selectedIn(regions, selection),
    stops: stops.map(([p, q]) => [p, q]),
  };
}
