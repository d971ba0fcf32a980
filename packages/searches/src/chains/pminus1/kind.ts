/** P-1 as a kind of search. It runs both stages whatever stage 1 finds, and its rows are all that the bounds find. */
import { targetBits } from "@mfleet/gimps/target";
import { type Range, residueBytesOf } from "@mfleet/math";
import type { Pminus1Spec } from "@mfleet/protocol";
import { exponentsOf } from "../../factor/depth.ts";
import type { Beginning, History, Sample, Size } from "../../kind.ts";
import { chainKind, nameOfExponents, sizeOfChains, squaringsIn, sumOverPrimes } from "../chain-kind.ts";
import { type Pminus1Plan, type Pminus1Question, planPminus1 } from "./model.ts";
import { costLeft, mostResiduesOf } from "./plan.ts";
import { pminus1Procedure } from "./procedure.ts";
import { beginPminus1, type Pminus1State } from "./state.ts";

function givenBy({ b1, b2, testsSaved }: Pminus1Spec): Pick<Pminus1Question, "b1" | "b2" | "testsSaved"> {
  const [first, second] = [b1, b2].map((bound) => (bound === undefined ? undefined : Number(bound)));
  return { b1: first, b2: second, testsSaved };
}

/** For sizes that are asked for without the ledger. */
const usualPlanOf = (spec: Pminus1Spec, p: number): Pminus1Plan =>
  planPminus1({ p, bits: spec.bits ?? targetBits(BigInt(p)), ...givenBy(spec) });

/** What the search would do for an exponent now. */
export function pminus1RunOf(
  spec: Pminus1Spec,
  p: bigint,
  history: History,
): { bits: number; plan: Pminus1Plan; state: Pminus1State } {
  const { bits: reached, done, kept } = history.factoring(p);
  const bits = Math.max(reached, spec.bits ?? 0);
  const plan = planPminus1({ p: Number(p), bits, done, ...givenBy(spec) });
  const known = history.factors({ from: p, to: p }).map(([, q]) => `${q}`);
  return { bits, plan, state: beginPminus1({ p: Number(p), b1: plan.b1, b2: plan.b2, known, kept }) };
}

const diskOfRun = (state: Pminus1State): number => mostResiduesOf(state) * residueBytesOf(state.p);

function begin(spec: Pminus1Spec, p: bigint, history: History): Beginning<Pminus1State> {
  const { state } = pminus1RunOf(spec, p, history);
  return diskOfRun(state) > history.freeBytes() ? "wait" : { state };
}

/** By its first exponent. */
function sample(spec: Pminus1Spec, exponents: Range, history: History): Sample {
  const [p, second] = exponentsOf(exponents, history.selection);
  const sizeOf = (cost: number, expectedFactors: number): Required<Size> => ({
    ...{ cost, work: squaringsIn(cost, Number(p ?? exponents.from)) },
    ...{ ghzDays: 0, expectedFactors },
  });
  if (!p) return { whole: sizeOf(0, 0), wanted: sizeOf(0, 0), isExact: true };
  const [usual, { plan, state }] = [usualPlanOf(spec, Number(p)), pminus1RunOf(spec, p, history)];
  return { whole: sizeOf(usual.cost, usual.chance), wanted: sizeOf(costLeft(state), plan.chance), isExact: !second };
}

export const pminus1 = chainKind<Pminus1Spec, Pminus1State>({
  columns: ["exponent", "factor"],
  summarize({ b1, b2, ...spec }) {
    const second = b2 === undefined ? undefined : b2 <= (b1 ?? 2n) ? "stage 1 alone" : `B2 = ${b2}`;
    return [`P-1 of ${nameOfExponents(spec)}`, b1 && `B1 = ${b1}`, second].filter(Boolean).join(", ");
  },
  rangeOf: ({ exponents }) => exponents,
  selectionOf: ({ selection }) => selection,
  size: (spec, region, selection) => ({
    ...sizeOfChains(region, selection, (p) => usualPlanOf(spec, p).cost),
    expectedFactors: sumOverPrimes(region, selection, (p) => usualPlanOf(spec, p).chance),
  }),
  sample,
  procedure: pminus1Procedure,
  begin,
  diskOf(spec) {
    const p = Number(spec.exponents.to);
    const bytes = diskOfRun(beginPminus1({ p, ...usualPlanOf(spec, p) }));
    return { leastBytes: bytes, usualBytes: bytes };
  },
});
