/**
 * Chooses what to run again of work that is short of factors. An import may have thinned only some levels, or only some
 * exponents, so the pieces come from each level of each search in turn, and from random places.
 */
import { lastKBelow, max, min, type Range } from "@mfleet/math";
import type { AuditPlan, Depth, Region, Shortage } from "../kind.ts";
import type { Random } from "../random.ts";
import { lengthOf, only, overlapOf } from "../ranges.ts";
import { kRangeOf, levelOf } from "./depth.ts";
import { countOfSelected, sizeOfK } from "./size.ts";

/** A worker that withheld the missing factors escapes an audit that expects this many once in 400. */
const WANTED_FACTORS = 6;
/** An audit goes on towards this many while it has cost less than a tenth of the work, for faults of a few levels. */
const MOST_FACTORS = 48;
const SPARE_SHARE = 0.1;
/** Or less than this, a twentieth of a second. */
const LEAST_SPARE_COST = 5e7;
/** Ten seconds of a CPU thread. Deeper work would spend an audit's whole budget, and most likely find nothing. */
const MOST_COST_A_FACTOR = 1e10;
const FACTORS_A_PIECE = 0.25;
const PIECES_A_BUDGET = 32;
/** These bound the time for which planning holds the event loop. */
const MAX_REGIONS = 512;
const MAX_PIECES = 512;
/** Setting an exponent up costs about as much as this many k, so the levels below it are taken together. */
const SHALLOW_K = 1n << 14n;

interface Piece extends Region {
  readonly search: number;
  readonly depth: Depth;
  readonly cost: number;
  /** How many of the missing factors are expected in it. */
  readonly missing: number;
}

/** A region's levels, with the factors that are expected of each where no exponent has a stop. */
function levelsOf({ search, selection }: Shortage, { from, to, depth }: Region): [level: number, piece: Piece][] {
  const p = (from + to) / 2n;
  const whole = depth && kRangeOf(depth, p);
  if (!depth || !whole || lengthOf(whole) === 0n) return [];
  const primes = from === to ? 1 : Number(to - from + 1n) / Math.log(Number(p));
  const exponents = selection ? countOfSelected({ from, to }, selection) : primes;
  if (exponents === 0) return [];
  const [first, last] = [levelOf(p, max(whole.from, min(whole.to, SHALLOW_K))), levelOf(p, whole.to)];
  return Array.from({ length: last - first + 1 }, (_, index) => {
    const level = first + index;
    const k = overlapOf(whole, { from: index === 0 ? 1n : lastKBelow(p, level - 1) + 1n, to: lastKBelow(p, level) });
    const bits = { from: index === 0 ? depth.from : BigInt(level - 1), to: min(depth.to, BigInt(level)) };
    const part: Depth = depth.unit === "bits" ? { unit: "bits", ...bits } : { unit: "k", ...k };
    const { cost, expectedFactors } = sizeOfK(p, k);
    const size = { cost: exponents * (cost + Number(SHALLOW_K)), missing: exponents * expectedFactors };
    return [level, { search, from, to, depth: part, ...size }];
  });
}

/** Each level of each search, with its parts. Where there are many regions, those that lack more are likelier to be among them. */
function strataOf(units: readonly Shortage[], random: Random): Piece[][] {
  const drawn = units
    .filter(({ missingFactors }) => missingFactors > 0)
    .flatMap((unit) => unit.regions.map((region) => ({ unit, region })))
    .map((entry) => ({
      ...entry,
      place: (-Math.log(random()) * entry.unit.regions.length) / entry.unit.missingFactors,
    }))
    .sort((a, b) => a.place - b.place)
    .slice(0, MAX_REGIONS);
  const strata = new Map<string, Piece[]>();
  for (const unit of new Set(drawn.map((entry) => entry.unit))) {
    const own = drawn.filter((entry) => entry.unit === unit);
    const levels = own.flatMap(({ region }) => levelsOf(unit, region));
    const expected = levels.reduce((sum, [, { missing }]) => sum + missing, 0);
    const share = Math.min(1, (unit.missingFactors * own.length) / unit.regions.length / expected);
    for (const [level, whole] of levels) {
      const piece = { ...whole, missing: share * whole.missing };
      const name = `${unit.search} ${level}`;
      if (!(piece.cost <= MOST_COST_A_FACTOR * piece.missing)) continue;
      if (!strata.get(name)?.push(piece)) strata.set(name, [piece]);
    }
  }
  return [...strata.values()];
}

/** Cuts a piece at a random place: the part to take, of about `share` of it, and what lies on either side. */
function split(piece: Piece, share: number, random: Random): [taken: Piece, ...rest: Piece[]] {
  const isWide = piece.from < piece.to;
  const whole = isWide ? piece : kRangeOf(piece.depth, piece.from);
  const length = Number(lengthOf(whole));
  const taken = Math.ceil(share * length);
  if (taken >= length) return [piece];
  const from = whole.from + BigInt(Math.floor(random() * (length - taken)));
  const to = from + BigInt(taken) - 1n;
  const partOf = (range: Range): Piece => {
    const part = Number(lengthOf(range)) / length;
    const place = isWide ? range : { ...only(piece.from), depth: { unit: "k" as const, ...range } };
    return { ...piece, ...place, cost: part * piece.cost, missing: part * piece.missing };
  };
  const sides = [
    { from: whole.from, to: from - 1n },
    { from: to + 1n, to: whole.to },
  ];
  return [partOf({ from, to }), ...sides.filter(lengthOf).map(partOf)];
}

/** Takes one out of a list, each with a chance in proportion to the factors that it lacks. */
function draw(pieces: Piece[], random: Random): Piece | undefined {
  let left = random() * pieces.reduce((sum, { missing }) => sum + missing, 0);
  const index = pieces.findIndex(({ missing }) => {
    left -= missing;
    return left <= 0;
  });
  return pieces.splice(index, 1)[0];
}

/** No two pieces overlap. They cost about `budget` at most. */
export function planAudit(units: readonly Shortage[], budget: number, random: Random): AuditPlan {
  const workCost = units.reduce((sum, { cost }) => sum + cost, 0);
  const spareCost = Math.min(budget / 4, Math.max(LEAST_SPARE_COST, SPARE_SHARE * workCost));
  const plan = { pieces: [] as Piece[], cost: 0, missing: 0 };
  const isEnough = (): boolean =>
    plan.cost >= (plan.missing < WANTED_FACTORS ? budget : spareCost) ||
    plan.missing >= MOST_FACTORS ||
    plan.pieces.length >= MAX_PIECES;

  const strata = strataOf(units, random);
  for (let stratum = strata.shift(); stratum && !isEnough(); stratum = strata.shift()) {
    const whole = draw(stratum, random);
    if (!whole) continue;
    const share = Math.min(FACTORS_A_PIECE / whole.missing, budget / PIECES_A_BUDGET / whole.cost);
    const [piece, ...rest] = split(whole, share, random);
    plan.pieces.push(piece);
    plan.cost += piece.cost;
    plan.missing += piece.missing;
    stratum.push(...rest);
    strata.push(stratum);
  }
  return plan;
}
