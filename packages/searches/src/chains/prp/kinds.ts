/** PRP tests, and the verifying of a proof from elsewhere, as kinds of search. */
import { cofactorDivisorsOf, residueBytesOf } from "@mfleet/math";
import type { PrpSpec, VerifySpec } from "@mfleet/protocol";
import type { Row } from "../../findings.ts";
import type { Beginning, History } from "../../kind.ts";
import { chainKind, nameOfExponents, sizeOfChains } from "../chain-kind.ts";
import { prpProcedure } from "./procedure.ts";
import { diskOfTest, powerToFit, provedTestCost, usualPowerOf, verificationCost } from "./size.ts";
import { beginPrp, beginWithProof, type PrpState } from "./state.ts";
import { rowOfTest, testOfRow } from "./verdicts.ts";

const COLUMNS = ["exponent", "result", "res64"];

function cellsOf(row: Row, isOfCofactor = false): string[] {
  const { result, res64 } = testOfRow(row);
  return [`${row[0]}`, isOfCofactor && result === "prime" ? "probable-prime" : result, res64];
}

function begin({ cofactor, power: asked }: PrpSpec, p: bigint, history: History): Beginning<PrpState> {
  // M2 is the test's own base, so the residue is 0 and there is nothing to prove.
  if (p === 2n) {
    const rows = [rowOfTest(2, "prime", "0".repeat(16))];
    return { findings: { rows, factors: [], tests: [{ p, isPrime: true }] } };
  }
  const power = powerToFit(Number(p), history.freeBytes(), asked);
  if (power === undefined) return "wait";
  const known = cofactor ? history.factors({ from: p, to: p }).map(([, q]) => q) : [];
  return { state: beginPrp(Number(p), power, cofactorDivisorsOf(p, known).map(String)) };
}

export const prp = chainKind<PrpSpec, PrpState>({
  columns: COLUMNS,
  cellsOf: ({ cofactor }, row) => cellsOf(row, cofactor),
  summarize(spec) {
    const plural = spec.exponents.from < spec.exponents.to ? "s" : "";
    return `PRP test${plural} of ${spec.cofactor ? `the cofactor${plural} of ` : ""}${nameOfExponents(spec)}`;
  },
  rangeOf: ({ exponents }) => exponents,
  selectionOf: ({ selection }) => selection,
  size: ({ power }, region, selection) => sizeOfChains(region, selection, (p) => provedTestCost(p, power)),
  procedure: prpProcedure,
  begin,
  isOutdated: ({ cofactor, exponents }, history) =>
    cofactor === true && history.factors(exponents).length > history.factorsAtSubmission(exponents).length,
  diskOf({ exponents, power }) {
    const p = Number(exponents.to);
    return { leastBytes: diskOfTest(p, 1), usualBytes: diskOfTest(p, power ?? usualPowerOf(p)) };
  },
});

export const verify = chainKind<VerifySpec, PrpState>({
  columns: COLUMNS,
  cellsOf: (_spec, row) => cellsOf(row),
  summarize: ({ exponent, factors }) => `proof of ${factors.length > 0 ? "a cofactor of " : ""}M${exponent}`,
  rangeOf: ({ exponent }) => ({ from: exponent, to: exponent }),
  size: ({ proof }, region) => sizeOfChains(region, undefined, (p) => verificationCost(p, proof.length - 1)),
  procedure: prpProcedure,
  begin: ({ proof, factors }, p) => ({ state: beginWithProof(Number(p), proof, factors) }),
  beginsAtOnce: true,
  diskOf({ exponent }) {
    // Beside the proof, which is there already.
    const bytes = 3 * residueBytesOf(Number(exponent));
    return { leastBytes: bytes, usualBytes: bytes };
  },
});
