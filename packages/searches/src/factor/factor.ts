/** Trial factoring, as a kind of search. */

import { candidatesOfSweep, classify, type Form, formOf, MERSENNE, max, type Range } from "@mfleet/math";
import type { FactorSpec, SelectionName } from "@mfleet/protocol";
import { plainCells } from "../findings.ts";
import type { Cut, Depth, DepthsAsked, History, Kind, Needs, Region, Sample } from "../kind.ts";
import type { Random } from "../random.ts";
import { contains, lengthOf, mergeRanges } from "../ranges.ts";
import { regionsOfAssignments, sizeOfListed, unfoldList } from "./assignments.ts";
import { planAudit } from "./audit-plan.ts";
import { checkUnits, rerunUnit } from "./checks.ts";
import { cutFactor, MAX_REGIONS } from "./cut.ts";
import { type DeepRegion, deep, kRangeOf, lowerStops } from "./depth.ts";
import { factorOutlook, type Outlook } from "./outlook.ts";
import { SAMPLED_EXPONENTS, sampleOf } from "./sample.ts";
import { selectedIn } from "./selected.ts";
import { sizeOf } from "./size.ts";
import { readSweepResult } from "./sweep.ts";
import { FactorResult, FactorUnit } from "./unit.ts";
import { verifyFactors } from "./verify.ts";
import { verifySweep } from "./verify-sweep.ts";
import { chooseTarget, MIN_EXPECTED } from "./witness-model.ts";

/** A narrower batch is verified in less time than a thread takes to start. */
const HEAVY_WIDTH = 50_000n;

const skipsAny = ({ skipKnown, skipSearched, carryOver }: FactorSpec): boolean =>
  skipKnown || skipSearched || carryOver === true;

function regionsOf(spec: FactorSpec): Region[] {
  const { list, exponents, bits, k } = spec;
  const { firstExponent } = formOf(spec);
  if (list) return [list.exponents];
  const depth: Depth | undefined = bits
    ? { unit: "bits", from: BigInt(bits.from), to: BigInt(bits.to) }
    : k && { unit: "k", ...k };
  return exponents && exponents.to >= firstExponent
    ? [{ from: max(exponents.from, firstExponent), to: exponents.to, depth }]
    : [];
}

/** A few words on a range of exponents, or on those of it that are selected. Mersenne numbers go without saying. */
export function nameOfRange(form: Form, { from, to }: Range, selection?: SelectionName): string {
  if (from === to) return `${form.letter}${from}`;
  return `${form === MERSENNE ? "" : `${form.title} `}exponents ${selection ? "listed in " : ""}${from}..${to}`;
}

/** For the end of a summary. */
export function lengthOfList(selection: SelectionName | undefined): string {
  if (!selection) return "";
  const counted = (count: number, noun: string): string[] =>
    count > 0 ? [`${count} ${noun}${count > 1 ? "s" : ""}`] : [];
  return ` (a list of ${[...counted(selection.exponents, "exponent"), ...counted(selection.ranges, "range")].join(" and ")})`;
}

export function describe(spec: Pick<FactorSpec, "form" | "selection">, regions: readonly Region[]): string {
  const form = formOf(spec);
  const [first, ...others] = regions;
  if (!first) return "no exponents";
  const { depth } = first;
  if (!depth) return `a work file, ${nameOfRange(form, first)}`;
  return `${nameOfRange(form, first, spec.selection)}, ${depth.unit} ${depth.from}..${depth.to}${others.length > 0 ? ` and ${others.length} more` : ""}`;
}

export function unitOf(
  taken: readonly Region[],
  { form, stopAfter }: Pick<FactorSpec, "form" | "stopAfter">,
  history: History,
  random: Random,
): FactorUnit {
  const regions = taken.map(deep);
  const stops = regions.flatMap((region) => [...history.stops(region)]);
  const target = chooseTarget(regions, random, MIN_EXPECTED, history.selection);
  return { form, regions, selected: selectedIn(regions, history.selection), stops, stopAfter, ...target };
}

function sample(spec: FactorSpec, region: Region, history: History): Sample | undefined {
  const stopsEarly = spec.stopAfter !== "never";
  if (!skipsAny(spec) && !stopsEarly) return undefined;
  const outlookOf = (part: DeepRegion): Outlook => factorOutlook(spec, part, history);
  if (region.depth) return sampleOf([deep(region)], history, outlookOf, stopsEarly);
  const listed = regionsOfAssignments(history.listed(region, SAMPLED_EXPONENTS)).map(deep);
  return { ...sampleOf(listed, history, outlookOf, stopsEarly), isExact: listed.length < SAMPLED_EXPONENTS };
}

function cut(spec: FactorSpec, region: Region, cost: number, history: History): Cut {
  if (spec.list && !region.depth) return unfoldList(spec.list, region, history);
  const made = cutFactor(region, cost, history, (part) => factorOutlook(spec, part, history), !skipsAny(spec));
  if (!spec.list || made.taken.length > 0) return made;
  return { ...made, findings: { rows: [], factors: [], ...made.findings, skipped: region.from } };
}

function depthsAsked(spec: FactorSpec): DepthsAsked {
  const { bits, k, stopAfter, skipKnown: skipsKnown, skipSearched, carryOver = false } = spec;
  const [span = { from: 1n, to: 0n }] = regionsOf(spec);
  return {
    span,
    k,
    bitsOf: () => bits,
    stopAfter,
    skipsKnown,
    skipsSearched: skipSearched || carryOver,
    takesWord: false,
  };
}

function needsOf(regions: readonly Region[]): Needs {
  const exponents = mergeRanges(regions);
  return { exponents, isHeavy: exponents.reduce((sum, span) => sum + lengthOf(span), 0n) >= HEAVY_WIDTH };
}

export const factor: Kind<FactorSpec, FactorUnit, FactorResult> = {
  labels: {
    columns: ["exponent", "factor"],
    cellsOf: plainCells,
    workUnit: "k",
    summarize: (spec) => describe(spec, regionsOf(spec)) + lengthOfList(spec.selection),
    describe,
    depthsAsked,
  },
  cutter: {
    regions: regionsOf,
    listOf: ({ list }) => list,
    selectionOf: ({ selection }) => selection,
    size: ({ list }, region, selection) =>
      list && !region.depth ? sizeOfListed(list, region) : sizeOf(region, selection),
    sample,
    rank: () => undefined,
    cut,
    stopsOf: ({ stopAfter }, factors) => lowerStops(new Map(), factors, stopAfter),
  },
  job: {
    name: "factor",
    unitSchema: FactorUnit,
    resultSchema: FactorResult,
    regionsPerUnit: MAX_REGIONS,
    unit: (spec, taken, ...rest) => unitOf(taken, spec, ...rest),
  },
  validator: {
    needsOf,
    verify: (unit, result, known) =>
      typeof result === "string" ? verifySweep(unit, result, known) : verifyFactors(unit, result, known),
    factorsDue: (regions, known) =>
      regions.flatMap((region) =>
        known(region).filter(([p, q]) => contains(kRangeOf(deep(region).depth, p), q / (2n * p))),
      ),
    claims: (result) =>
      (typeof result === "string" ? candidatesOfSweep(readSweepResult(result)) : result).map(({ p, k }) => [p, k]),
    isTrue: (unit, [p, k]) => classify({ p, k }, unit.witnessBits, unit.salt, formOf(unit)) !== undefined,
  },
  checker: { unproven: "coverage", checks: checkUnits, planAudit, auditUnit: rerunUnit },
};
