/**
 * Takes every open exponent of a range to its target depth, the cheapest work for each expected factor first.
 *
 * A search begins as a few hundred regions at most, each a band of exponents with all of their levels. A cut peels the
 * lowest level that is wanted off the front of a band. Every region is ranked by its lowest level, so the ledger's
 * order of pending work is the order of cost, however the regions were cut or handed back.
 */

import { TARGET_STEPS, targetBits } from "@mfleet/gimps/target";
import { bitLength, formOf, max, min, SWEEP_BITS } from "@mfleet/math";
import type { DeepenSpec } from "@mfleet/protocol";
import { plainCells } from "../findings.ts";
import type { Cut, History, Kind, Region } from "../kind.ts";
import { cutFactor, fromFirstExponent, frontOf, MAX_SWEEP, withinReach } from "./cut.ts";
import { type DeepRegion, deep, exponentsOf, kRangeOf, levelOf, lowerStops } from "./depth.ts";
import { describe, factor, lengthOfList, nameOfRange, unitOf } from "./factor.ts";
import { deepeningOutlook } from "./outlook.ts";
import { sampleOf } from "./sample.ts";
import { EXPONENT_COST, sizeOf, sizeOfK } from "./size.ts";
import { isSweep, LEAST_SWEEP_WIDTH } from "./sweep.ts";
import type { FactorResult, FactorUnit } from "./unit.ts";

/** A band's last exponent is at most a fifth above its first, and so is the cost of a level across it. */
const BAND_DIVISOR = 5n;
/** Levels of fewer than 2^16 k are taken together: setting an exponent up for each would cost more than they do. */
const FIRST_STEP_BITS = 17;
/** Bounds the time for which one cut reads the ledger. */
const EXPONENTS_PER_PEEL = 2048;
const FIRST_EXPONENT_WITH_CANDIDATES = 11n;
const RANKS_PER_DOUBLING = 64;

function regionsOf({ exponents, toBits, form }: DeepenSpec): Region[] {
  const regions: Region[] = [];
  for (let from = max(exponents.from, formOf({ form }).firstExponent); from <= exponents.to; ) {
    const targetEnd = toBits ? undefined : TARGET_STEPS.find((step) => step >= from);
    const to = min(min(exponents.to, targetEnd ?? exponents.to), from + from / BAND_DIVISOR);
    const target = toBits ?? targetBits(from);
    if (levelOf(from, 1n) <= target) regions.push({ from, to, depth: { unit: "bits", from: 1n, to: BigInt(target) } });
    from = to + 1n;
  }
  return regions;
}

/** The part of a region that is searched in one go: a level, the first few together, or a slice. */
function firstStepOf(region: DeepRegion): DeepRegion {
  const { depth } = region;
  if (depth.unit === "k") return region;
  const end = max(depth.from + 1n, BigInt(bitLength(region.from) + FIRST_STEP_BITS));
  return { ...region, depth: { ...depth, to: min(depth.to, end) } };
}

/** The region without the levels below the lowest that any of its exponents still wants. */
function wantedPartOf(region: DeepRegion, history: History): DeepRegion | undefined {
  const { wanted } = deepeningOutlook(region, history);
  const stepEnd = firstStepOf(region).depth.to;
  let lowest = Number.POSITIVE_INFINITY;
  for (const p of exponentsOf(region, history.selection)) {
    const [first] = wanted(p);
    if (first) lowest = Math.min(lowest, levelOf(p, first.from));
    if (lowest <= stepEnd) return region;
  }
  return Number.isFinite(lowest) ? { ...region, depth: { ...region.depth, from: BigInt(lowest - 1) } } : undefined;
}

/**
 * A front as long as a sweep's, less the levels that all of it has, if none of its exponents needs a visit: nothing is
 * left of it, or its first step is a sweep that no report or other work meets.
 */
function sweepableFrontOf(region: DeepRegion, history: History): DeepRegion | undefined {
  if (region.depth.from >= SWEEP_BITS || region.to - region.from < LEAST_SWEEP_WIDTH) return undefined;
  const long = frontOf(withinReach(region, history), MAX_SWEEP, history.selection);
  const front = { ...long, depth: { ...long.depth, from: history.levelReached(long, long.depth.from) } };
  if (front.depth.from >= front.depth.to) return front;
  const step = firstStepOf(front);
  return isSweep(step) && !history.searched(step) && history.reported(step).size === 0 ? front : undefined;
}

function cut(_spec: DeepenSpec, whole: Region, cost: number, history: History): Cut {
  const { selection } = history;
  const region = fromFirstExponent(deep(whole), selection);
  if (!region) return { taken: [], rest: [] };
  // M2 to M7 have no candidate. They are taken all the same, so that they are on record as searched.
  if (region.to < FIRST_EXPONENT_WITH_CANDIDATES) return { taken: [region], rest: [] };
  const cutStep = (step: Region): Cut => cutFactor(step, cost, history, (part) => deepeningOutlook(part, history));
  if (region.depth.unit === "k") return cutStep(region);

  const stepEnd = firstStepOf(region).depth.to;
  const swept = sweepableFrontOf(region, history);
  const front = swept ?? frontOf(selection ? withinReach(region, history) : region, EXPONENTS_PER_PEEL, selection);
  const isUntouchedStep = stepEnd === region.depth.to && front.depth.from === region.depth.from;
  if (isUntouchedStep && (swept || front.to === region.to)) return cutStep(region);

  const rest: Region[] = front.to < region.to ? [{ ...region, from: front.to + 1n }] : [];
  const part = swept ?? wantedPartOf(front, history);
  if (!part || part.depth.from >= part.depth.to) return { taken: [], rest };
  const step = firstStepOf(part);
  if (step.depth.to < part.depth.to) rest.push({ ...part, depth: { ...part.depth, from: step.depth.to } });
  // A step of the level by which the region was ranked need not wait its turn again.
  const made = swept && step.depth.to === stepEnd ? cutStep(step) : { taken: [], rest: [step] };
  return { ...made, rest: [...made.rest, ...rest] };
}

function rank(region: Region): number {
  const p = (region.from + region.to) / 2n;
  const { depth } = firstStepOf(deep(region));
  // What is left of a level keeps the level's place.
  const level = BigInt(levelOf(p, depth.to));
  const levels = depth.unit === "bits" ? depth : { unit: "bits" as const, from: level - 1n, to: level };
  const { cost, expectedFactors } = sizeOfK(p, kRangeOf(levels, p));
  return cost === 0 ? 0 : Math.round(RANKS_PER_DOUBLING * Math.log2((cost + EXPONENT_COST) / expectedFactors));
}

export const deepen: Kind<DeepenSpec, FactorUnit, FactorResult> = {
  ...factor,
  chaining: undefined,
  labels: {
    ...factor.labels,
    cellsOf: plainCells,
    summarize({ exponents: { from, to }, selection, toBits, form }) {
      const [low, high] = [toBits ?? targetBits(from), toBits ?? targetBits(to)];
      return `${from === to ? "" : "open "}${nameOfRange(formOf({ form }), { from, to }, selection)}, to ${low === high ? low : `${low}-${high}`} bits${lengthOfList(selection)}`;
    },
    describe,
    depthsAsked: ({ exponents: { from, to }, toBits, form }) => ({
      span: { from: max(from, formOf({ form }).firstExponent), to },
      bitsOf: (p) => ({ from: 1, to: toBits ?? targetBits(p) }),
      stopAfter: "level",
      skipsKnown: true,
      skipsSearched: true,
      takesWord: true,
    }),
  },
  cutter: {
    regions: regionsOf,
    listOf: () => undefined,
    selectionOf: ({ selection }) => selection,
    size: (_spec, region, selection) => sizeOf(region, selection),
    sample: (_spec, region, history) =>
      sampleOf([deep(region)], history, (part) => deepeningOutlook(part, history), true),
    rank,
    cut,
    stopsOf: (_spec, factors) => lowerStops(new Map(), factors, "level"),
  },
  job: { ...factor.job, unit: ({ form }, taken, ...rest) => unitOf(taken, { form, stopAfter: "level" }, ...rest) },
};
