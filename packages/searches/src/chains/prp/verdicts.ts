/** What follows when the verification of a proof ends, and when Lucas-Lehmer does. Only these let a verdict out. */
import { isKnownPrime, lowHexOf, MERSENNE } from "@mfleet/math";
import { type Claim, PrpResult } from "@mfleet/protocol";
import type { Row } from "../../findings.ts";
import type { Advance, Blame } from "../procedure.ts";
import { begunFolding } from "./folding.ts";
import { squaringsLeftOf } from "./points.ts";
import { beginPrp, type Confirmation, ownMismatchOf, type PrpState, proversOf, type Verification } from "./state.ts";

/** Of a whole test, and of Lucas-Lehmer, before the search fails. */
const MOST_TRIES = 3;
/** And of making the proof of one test. The search that fails keeps the test. */
const MOST_PROOFS = 5;

/** A row holds the result above the 64 bits of the residue. */
export const rowOfTest = (p: number, result: PrpResult, res64: string): Row => [
  BigInt(p),
  BigInt(`0x${PrpResult.options.indexOf(result)}${res64}`),
];

export function testOfRow([, value]: Row): { result: PrpResult; res64: string } {
  return { result: PrpResult.options[Number(value >> 64n)] as PrpResult, res64: lowHexOf(value) };
}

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
function refuted(state: PrpState, reason: string, workers = proversOf(state)): Advance<PrpState> {
  const { p, power, factors, faults, length } = state;
  if (state.isGiven) return givenUp(state, `the proof of M${p} is refused: ${reason}`);
  const restarts = (state.restarts + 1) % MOST_TRIES;
  return {
    state: { ...beginPrp(p, power, factors), faults, length, restarts, doubted: [...state.doubted, ...workers] },
    blames: [{ workers, reason: `made a false proof of M${p}: ${reason}`, isGrave: true }],
    failure: restarts === 0 ? `${MOST_TRIES} proofs of M${p} were false, the last because ${reason}` : undefined,
  };
}

/** For a proof from elsewhere. */
export const givenUp = (state: PrpState, failure: string): Advance<PrpState> => ({
  state: { ...state, verification: undefined, mismatches: undefined, isGivenUp: true },
  failure,
});

/**
 * Folds and the reduction have no check of their own, and a verifier may lie. So only the same proof failing twice shows
 * that the test was false. Until then the proof is made again where its points are held, which is far less than the test.
 */
export function mismatched(state: PrpState, verifiers: readonly number[], reason: string): Advance<PrpState> {
  const { p, folders } = state;
  const earlier = ownMismatchOf(state);
  if (earlier) {
    const ofBoth = folders.filter((worker) => earlier.folders.includes(worker));
    return refuted(state, reason, proversOf({ ...state, folders: ofBoth }));
  }
  const mismatches = [...(state.mismatches ?? []), { proof: state.folding.proof, folders, verifiers }];
  const refolded = squaringsLeftOf(state) === 0 ? { folding: begunFolding(state), folders: [] } : {};
  const again = { ...state, ...refolded, verification: undefined };
  if (mismatches.length < MOST_PROOFS) return { state: { ...again, mismatches } };
  const failure = `${MOST_PROOFS} proofs from one test of M${p} all differed, and none held`;
  return { state: { ...again, mismatches: undefined }, failure };
}

/** Once a proof holds, each failure before it is laid to the verifiers if it was of this proof, and else to the folders. */
function blamesForMismatches(state: PrpState): Blame[] {
  const { p, mismatches = [] } = state;
  return mismatches.map((mismatch) =>
    mismatch === ownMismatchOf(state)
      ? { workers: mismatch.verifiers, reason: `failed to verify a sound proof of M${p}` }
      : { workers: mismatch.folders, reason: `made a mistake in a proof of M${p}` },
  );
}

export function verified(state: PrpState, { claim }: Verification): Advance<PrpState> {
  const blames = blamesForMismatches(state);
  const isKnown = state.factors.length === 0 && isKnownPrime(MERSENNE, BigInt(state.p));
  if (!claim.isProbablePrime) {
    if (isKnown) return refuted(state, "it shows a known prime to be composite");
    return { ...concluded(state, claim, "composite"), blames };
  }
  if (state.factors.length > 0) return { ...concluded(state, claim, "probable-prime"), blames };
  // Somebody who only verifies a file does not want a whole test of a number that has had several.
  if (state.isGiven && isKnown) return { ...concluded(state, claim, "prime"), blames };
  const confirmation = { claim, run: [], workers: [], failures: 0 };
  const confirming = { ...state, held: {}, verification: undefined, mismatches: undefined, confirmation };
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
    blames: [{ workers: confirmation.workers, reason: `did not confirm the probable prime M${state.p}` }],
    failure: failures === 0 ? reason : undefined,
  };
}
