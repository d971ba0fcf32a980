/** Trial factoring, as a kind of search. */

import { candidatesOfSweep, classify, type Form, formOf, MERSENNE, max, type Range } from "@mfleet/math";
import type { FactorSpec } from "@mfleet/protocol";
import type { Depth, History, Kind, Region } from "../kind.ts";
import { regionsOfAssignments, sizeOfListed, unfoldList } from "./assignments.ts";
import { cutFactor, MAX_REGIONS } from "./cut.ts";
import { type DeepRegion, deep } from "./depth.ts";
import { factorOutlook, type Outlook } from "./outlook.ts";
import { SAMPLED_EXPONENTS, sampleOf } from "./sample.ts";
import { sizeOf } from "./size.ts";
import { readSweepResult } from "./sweep.ts";
import { FactorResult, FactorUnit } from "./unit.ts";
import { verifyFactors } from "./verify.ts";
import { verifySweep } from "./verify-sweep.ts";
import { chooseTarget } from "./witness-model.ts";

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

/** A few words on a range of exponents. Mersenne numbers go without saying. */
export function nameOfRange(form: Form, { from, to }: Range): string {
  if (from === to) return `${form.letter}${from}`;
  return `${form === MERSENNE ? "" : `${form.title} `}exponents ${from}..${to}`;
}

function describe(regions: readonly Region[], spec: object = {}): string {
  const form = formOf(spec);
  const [first, ...others] = regions;
  if (!first) return "no exponents";
  const { depth } = first;
  if (!depth) return `a work file, ${nameOfRange(form, first)}`;
  return `${nameOfRange(form, first)}, ${depth.unit} ${depth.from}..${depth.to}${others.length > 0 ? ` and ${others.length} more` : ""}`;
}

export function unitOf(
  taken: readonly Region[],
  { form, stopAfter }: Pick<FactorSpec, "form" | "stopAfter">,
  history: History,
): FactorUnit {
  const regions = taken.map(deep);
  const stops = regions.flatMap((region) => [...history.stops(region)]);
  return { form, regions, stops, stopAfter, ...chooseTarget(regions) };
}

export const factor: Kind<FactorSpec, FactorUnit, FactorResult> = {
  columns: ["exponent", "factor"],
  workUnit: "k",
  regionsPerUnit: MAX_REGIONS,
  unitSchema: FactorUnit,
  resultSchema: FactorResult,
  regions: regionsOf,
  size: ({ list }, region) => (list && !region.depth ? sizeOfListed(list, region) : sizeOf(region)),
  sample(spec, region, history) {
    const stopsEarly = spec.stopAfter !== "never";
    if (!skipsAny(spec) && !stopsEarly) return undefined;
    const outlookOf = (part: DeepRegion): Outlook => factorOutlook(spec, part, history);
    if (region.depth) return sampleOf([deep(region)], outlookOf, stopsEarly);
    const listed = regionsOfAssignments(history.listed(region, SAMPLED_EXPONENTS)).map(deep);
    return { ...sampleOf(listed, outlookOf, stopsEarly), isExact: listed.length < SAMPLED_EXPONENTS };
  },
  describe,
  cut(spec, region, cost, history) {
    if (spec.list && !region.depth) return unfoldList(spec.list, region, history);
    const cut = cutFactor(region, cost, (part) => factorOutlook(spec, part, history), !skipsAny(spec));
    if (!spec.list || cut.taken.length > 0) return cut;
    return { ...cut, findings: { rows: [], factors: [], ...cut.findings, skipped: region.from } };
  },
  unit: (spec, taken, history) => unitOf(taken, spec, history),
  verify: (unit, result, known) =>
    typeof result === "string" ? verifySweep(unit, result, known) : verifyFactors(unit, result, known),
  claims: (result) =>
    (typeof result === "string" ? candidatesOfSweep(readSweepResult(result)) : result).map(({ p, k }) => [p, k]),
  isTrue: (unit, [p, k]) => classify({ p, k }, unit.witnessBits, unit.salt, formOf(unit)) !== undefined,
};
