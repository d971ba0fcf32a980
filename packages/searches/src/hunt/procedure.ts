/** The chain of a hunt: P-1 where it pays, and unless that finds a factor the PRP test, with all that follows it. */
import { isKnownPrime, MERSENNE, perfectNumberDigits } from "@mfleet/math";
import { pminus1Procedure } from "../chains/pminus1/procedure.ts";
import type { Pminus1State } from "../chains/pminus1/state.ts";
import type { Advance, Procedure } from "../chains/procedure.ts";
import { prpProcedure } from "../chains/prp/procedure.ts";
import type { PrpState } from "../chains/prp/state.ts";
import type { Findings } from "../findings.ts";

export interface HuntState {
  /** While that is under way. */
  readonly pminus1?: Pminus1State | undefined;
  readonly test: PrpState;
}

export const perfectFound = (p: bigint): Findings => ({ rows: [[p, BigInt(perfectNumberDigits(p))]], factors: [] });

/** A hunt may settle millions of exponents, so it keeps no residue of P-1. Nor are factors its rows. */
function afterPminus1({ test }: HuntState, advance: Advance<Pminus1State>): Advance<HuntState> {
  const { state: pminus1, findings, concluded } = advance;
  const isSettled = !pminus1 && (findings?.factors.length ?? 0) > 0;
  return {
    ...advance,
    state: isSettled ? undefined : { pminus1, test },
    findings: findings && { ...findings, rows: [] },
    concluded: concluded && { ...concluded, residues: [] },
  };
}

/** Only the proof of a prime is kept, and only a new prime is news: a hunt from the start meets dozens. */
function afterTest({ test: { p } }: HuntState, advance: Advance<PrpState>): Advance<HuntState> {
  const { state: test, findings, concluded } = advance;
  const prime = findings?.tests?.find(({ isPrime }) => isPrime);
  return {
    ...advance,
    state: test && { test },
    news: advance.news && isKnownPrime(MERSENNE, BigInt(p)) ? undefined : advance.news,
    findings: findings && { ...findings, rows: prime ? perfectFound(prime.p).rows : [] },
    concluded: concluded && { ...concluded, residues: prime ? concluded.residues : [] },
  };
}

export const huntProcedure: Procedure<HuntState> = {
  next: ({ pminus1, test }, inHand, cost) =>
    pminus1 ? pminus1Procedure.next(pminus1, inHand, cost) : prpProcedure.next(test, inHand, cost),
  accept: (state, finished) =>
    state.pminus1
      ? afterPminus1(state, pminus1Procedure.accept(state.pminus1, finished))
      : afterTest(state, prpProcedure.accept(state.test, finished)),
  lose: (state, residue) =>
    state.pminus1
      ? afterPminus1(state, pminus1Procedure.lose(state.pminus1, residue))
      : afterTest(state, prpProcedure.lose(state.test, residue)),
  distrust(state, worker) {
    const pminus1 = state.pminus1 && pminus1Procedure.distrust(state.pminus1, worker);
    const test = prpProcedure.distrust(state.test, worker);
    return pminus1 === state.pminus1 && test === state.test ? state : { pminus1, test };
  },
  residuesOf: ({ pminus1, test }) => (pminus1 ? pminus1Procedure.residuesOf(pminus1) : prpProcedure.residuesOf(test)),
  mostResiduesOf: ({ pminus1, test }) =>
    Math.max(pminus1 ? pminus1Procedure.mostResiduesOf(pminus1) : 0, prpProcedure.mostResiduesOf(test)),
  costLeft: ({ pminus1, test }) => (pminus1 ? pminus1Procedure.costLeft(pminus1) : 0) + prpProcedure.costLeft(test),
  stageOf: ({ pminus1, test }) => (pminus1 ? pminus1Procedure.stageOf(pminus1) : prpProcedure.stageOf(test)),
};
