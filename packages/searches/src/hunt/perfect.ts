/**
 * The hunt for even perfect numbers, as a kind of search. Its range is held back at first. The coordinator has each part
 * trial-factored by a child search and then releases it, and every exponent that is still open gets a chain.
 */
import type { PerfectSpec } from "@mfleet/protocol";
import { chainKind, nameOfExponents, sizeOfChains } from "../chains/chain-kind.ts";
import { payingPminus1 } from "../chains/pminus1/model.ts";
import { beginPminus1 } from "../chains/pminus1/state.ts";
import { diskOfTest, powerToFit, provedTestCost, usualPowerOf } from "../chains/prp/size.ts";
import { beginPrp } from "../chains/prp/state.ts";
import type { Findings } from "../findings.ts";
import { type Beginning, HELD_BACK, type History } from "../kind.ts";
import { only } from "../ranges.ts";
import { depthWithoutPminus1, survivalOf } from "./model.ts";
import { type HuntState, huntProcedure, perfectFound } from "./procedure.ts";

const NOTHING: Findings = { rows: [], factors: [] };

/** What an exponent gives a hunt, if the ledger has a factor of it or has tested it. */
function provedOf(p: bigint, history: History): Findings | undefined {
  if (history.factors(only(p)).length > 0) return NOTHING;
  const isPrime = history.ownVerdict(p);
  if (isPrime === undefined) return undefined;
  return isPrime ? perfectFound(p) : NOTHING;
}

function begin(_spec: PerfectSpec, exponent: bigint, history: History): Beginning<HuntState> {
  // M2 is the test's own base, so there is nothing to prove.
  if (exponent === 2n) return { findings: { ...perfectFound(exponent), tests: [{ p: exponent, isPrime: true }] } };
  const proved = provedOf(exponent, history);
  if (proved) return { findings: proved };
  const { said, bits, pminus1: done } = history.standing(exponent);
  if (said === "composite") return {};

  const p = Number(exponent);
  const power = powerToFit(p, history.freeBytes());
  if (power === undefined) return "wait";
  const plan = said === "prime" ? undefined : payingPminus1({ p, bits, done });
  const pminus1 = plan && beginPminus1({ p, b1: plan.b1, b2: plan.b2, stopsAtFactor: { bits } });
  return { state: { pminus1, test: beginPrp(p, power) } };
}

export const perfect = chainKind<PerfectSpec, HuntState>({
  columns: ["exponent", "digits"],
  summarize: (spec) => `Hunt of ${nameOfExponents(spec)}`,
  rangeOf: ({ exponents }) => ({ ...exponents, position: HELD_BACK }),
  selectionOf: ({ selection }) => selection,
  size: (_spec, region, selection) =>
    sizeOfChains(region, selection, (p) => survivalOf(p, 0, depthWithoutPminus1(p)) * provedTestCost(p)),
  procedure: huntProcedure,
  begin,
  provedOf,
  needsNoTaker: true,
  diskOf({ exponents }) {
    const p = Number(exponents.to);
    return { leastBytes: diskOfTest(p, 1), usualBytes: diskOfTest(p, usualPowerOf(p)) };
  },
});
