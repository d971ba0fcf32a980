import { type Estimate, noticeOfPminus1, type Pminus1Spec } from "@mfleet/protocol";
import { exponentsOf, pminus1RunOf } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";

/** Adds the bounds and the chance of the first exponent to the `plain` estimate of a search of P-1. */
export function pminus1Estimate(ledger: Ledger, spec: Pminus1Spec, plain: Estimate): Estimate {
  const history = ledger.historyOf(spec);
  const [p] = exponentsOf(spec.exponents, history.selection);
  if (!p) return plain;
  const { bits, plan } = pminus1RunOf(spec, p, history);
  const pminus1 = { exponent: `${p}`, bits, b1: plan.b1, b2: plan.b2, chance: plan.chance };
  return { ...plain, pminus1, notices: [...plain.notices, noticeOfPminus1(pminus1)] };
}
