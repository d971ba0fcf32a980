/** What follows when the verification of a proof ends, and when Lucas-Lehmer does. Only these let a verdict out. */
import { isKnownPrime, MERSENNE } from "@mfleet/math";
import { type Claim, PrpResult } from "@mfleet/protocol";
import type { Row } from "../../findings.ts";
import type { Advance, Blame } from "../procedure.ts";
import { begunFolding } from "./folding.ts";
import { squaringsLeftOf } from "./points.ts";
import { beginPrp, type Confirmation, type PrpState, proversOf, type Verification } from "./state.ts";

/** Of a whole test, and of Lucas-Lehmer, before the search fails. */
const MOST_TRIES = 3;

/** A row holds the result above the 64 bits of the residue. */
export const rowOfTest = (p: number, result: PrpResult, res64: string): Row => [
  BigInt(p),
  BigInt(`0x${PrpResult.options.indexOf(result)}${res64}`),
];

export function testOfRow([, value]: Row): { result: PrpResult; res64: string } {
  const res64 = BigInt.asUintN(64, value).toString(16).toUpperCase().padStart(16, "0");
  return { result: PrpResult.options[Number(value >> 64n)] as PrpResult, res64 };
}

const blamesOf = (workers: readonly number[], reason: string, isCertain = false): Blame[] =>
  workers.map((worker) => ({ worker, reason, isCertain }));

function concluded(state: PrpState, { res64, res2048, md5 }: Claim, result: PrpResult): Advance<PrpState> {
  const { p, factors, power, length, faults } = state;
  const tests = factors.length === 0 ? [{ p: BigInt(p), isPrime: result === "prime" }] : [];
  return {
    state: undefined,
    findings: { rows: [rowOfTest(p, result, res64)], factors: [], tests },
    concluded: {
      conclusion: { type: "test", result, res64, res2048, md5, factors: [...factors], power, length, faults },
      residues: state.folding.proof,
    },
  };
}

/** A proof that is false beyond doubt. The test begins again, on other workers if there are any. */
export function refuted(state: PrpState, reason: string): Advance<PrpState> {
  const { p, power, factors, faults, length } = state;
  const undecided = { ...state, verification: undefined, mismatch: undefined };
  if (state.isGiven) return { state: undecided, failure: `the proof of M${p} is refused: ${reason}` };
  const provers = proversOf(state);
  const restarts = (state.restarts + 1) % MOST_TRIES;
  return {
    state: { ...beginPrp(p, power, factors), faults, length, restarts, doubted: [...state.doubted, ...provers] },
    blames: blamesOf(provers, `made a false proof of M${p}: ${reason}`, provers.length === 1),
    failure: restarts === 0 ? `${MOST_TRIES} proofs of M${p} were false, the last because ${reason}` : undefined,
  };
}

/** A fold has no check of its own, so the proof is made again where its points are held. That is far less than the test. */
export function mismatched(state: PrpState, { verifiers }: Verification): Advance<PrpState> {
  if (state.mismatch) return refuted(state, "it does not verify");
  const mismatch = { proof: state.folding.proof, folders: state.folders, verifiers };
  const refolded = squaringsLeftOf(state) === 0 ? { folding: begunFolding(state), folders: [] } : {};
  return { state: { ...state, ...refolded, verification: undefined, mismatch } };
}

/** Once a proof holds, a verification that failed before is laid to whichever of the two differed. */
function blamesForMismatch({ p, mismatch, folding }: PrpState): Blame[] {
  if (!mismatch) return [];
  return `${mismatch.proof}` === `${folding.proof}`
    ? blamesOf(mismatch.verifiers, `failed to verify a sound proof of M${p}`)
    : blamesOf(mismatch.folders, `made a mistake in a proof of M${p}`);
}

export function verified(state: PrpState, { claim }: Verification): Advance<PrpState> {
  const blames = blamesForMismatch(state);
  const isKnown = state.factors.length === 0 && isKnownPrime(MERSENNE, BigInt(state.p));
  if (!claim.isProbablePrime) {
    if (isKnown) return refuted(state, "it shows a known prime to be composite");
    return { ...concluded(state, claim, "composite"), blames };
  }
  if (state.factors.length > 0) return { ...concluded(state, claim, "probable-prime"), blames };
  // Somebody who only verifies a file does not want a whole test of a number that has had several.
  if (state.isGiven && isKnown) return { ...concluded(state, claim, "prime"), blames };
  const confirmation = { claim, run: [], workers: [], failures: 0 };
  const confirming = { ...state, held: {}, verification: undefined, mismatch: undefined, confirmation };
  return { state: confirming, blames, news: "probable-prime" };
}

/** Lucas-Lehmer has no check, and the proof has. So it never overrules the proof: it is run again. */
export function confirmed(state: PrpState, confirmation: Confirmation, isZero: boolean): Advance<PrpState> {
  if (isZero) return { ...concluded(state, confirmation.claim, "prime"), news: "prime" };
  const failures = (confirmation.failures + 1) % MOST_TRIES;
  const reason = `M${state.p} is a proved probable prime, yet ${MOST_TRIES} Lucas-Lehmer tests did not confirm it`;
  return {
    state: {
      ...state,
      doubted: [...state.doubted, ...confirmation.workers],
      confirmation: { ...confirmation, run: [], workers: [], failures },
    },
    blames: blamesOf(confirmation.workers, `did not confirm the probable prime M${state.p}`),
    failure: failures === 0 ? reason : undefined,
  };
}
