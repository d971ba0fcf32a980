/** The tests of an exponent whose proofs were verified here, and what they say of its cofactor. */
import { areAllFactors, cofactorDivisorsOf, MAX_LARGE_EXPONENT } from "@mfleet/math";
import type { ExponentView } from "@mfleet/protocol";
import type { FormStores } from "../ledger/stores/form-stores.ts";
import { timeOf } from "../views/search-view.ts";

type ProvedTests = Pick<ExponentView, "provedTests" | "cofactor" | "isFullyFactored">;

const NO_PROVED_TESTS: ProvedTests = { provedTests: [], cofactor: null, isFullyFactored: false };

/** A test speaks of the cofactor only while it was divided by just the factors that are known, so a new one reopens it. */
export function provedTestsOf({ conclusions }: FormStores, p: bigint, factors: readonly bigint[]): ProvedTests {
  if (!conclusions) return NO_PROVED_TESTS;
  const provedTests = (p > MAX_LARGE_EXPONENT ? [] : conclusions.ofExponent(Number(p))).flatMap(
    ({ conclusion, search, concludedAt, residues }) => {
      if (conclusion.type !== "test") return [];
      const { type: _type, res2048: _res2048, ...test } = conclusion;
      return [{ ...test, searchId: String(search), provedAt: timeOf(concludedAt), hasProof: residues.length > 0 }];
    },
  );
  if (factors.length === 0) return { ...NO_PROVED_TESTS, provedTests };
  if (areAllFactors(p, factors)) return { provedTests, cofactor: "none", isFullyFactored: true };
  const divisors = cofactorDivisorsOf(p, factors).map(String);
  const isOfCofactor = (test: { factors: string[] }): boolean =>
    test.factors.length === divisors.length && divisors.every((q) => test.factors.includes(q));
  const result = provedTests.findLast(isOfCofactor)?.result;
  const cofactor = result === undefined ? "untested" : result === "composite" ? result : "probable-prime";
  return { provedTests, cofactor, isFullyFactored: cofactor === "probable-prime" };
}
