import { targetBits } from "@mfleet/gimps";
import { bitLength, EXPONENT_BITS, InputError, isPrime, type Range } from "@mfleet/math";
import { type ExponentView, type FactorView, faultOfExponent } from "@mfleet/protocol";
import { subtractRanges } from "@mfleet/searches";
import { bestPminus1, type Statement, type Statements } from "../ledger/statements.ts";
import { formWithId } from "../ledger/storage/columns.ts";
import type { FactorRecord } from "../ledger/stores/arrival-store.ts";
import type { FormStores } from "../ledger/stores/form-stores.ts";
import { HERE } from "../ledger/stores/source-store.ts";
import { timeOf } from "../views/search-view.ts";
import { reachOf, settlementOf, sourceOf, unbrokenPartOf } from "./depth.ts";
import { provedTestsOf } from "./proved-tests.ts";

const TESTS = [
  { outcome: "prime", source: "here" },
  { outcome: "composite", source: "here" },
  { outcome: "prime", source: "reported" },
  { outcome: "composite", source: "reported" },
] as const;

const testsIn = (statements: Statements): ExponentView["tests"] =>
  TESTS.filter((test) =>
    statements.some(({ type, source }) => type === test.outcome && (source === HERE) === (test.source === "here")),
  );

function statementView(stores: FormStores, statement: Statement): ExponentView["statements"][number] {
  const { source, type, low, high } = statement;
  const about = { source: String(source), name: stores.sources.get(source).name };
  if (type === "pminus1" || type === "prime" || type === "composite") return { ...about, type };
  return {
    ...about,
    type: type.startsWith("assumed") ? "assumed" : "reported",
    bits: { from: Number(low), to: Number(high) },
  };
}

const inDigits = ({ from, to }: Range): { from: string; to: string } => ({ from: String(from), to: String(to) });

export function factorView({ form, exponent, factor, search, foundAt }: FactorRecord): FactorView {
  const [p, q] = [BigInt(exponent), BigInt(factor)];
  // An imported factor may be too large for a double.
  const shift = Math.max(0, bitLength(q) - 64);
  return {
    form: formWithId(form).name,
    exponent: String(p),
    factor: String(q),
    k: String(q / (2n * p)),
    bits: shift + Math.log2(Number(q >> BigInt(shift))),
    foundAt: timeOf(foundAt),
    searchId: search === null ? null : String(search),
  };
}

export function exponentView(stores: FormStores, p: bigint): Omit<ExponentView, "unfinished"> {
  if (p >> BigInt(EXPONENT_BITS))
    throw new InputError(`exponent ${p} is too large: the limit is 2^${EXPONENT_BITS} - 1`);
  if (!isPrime(p)) throw new InputError(`${p} is not prime, and only a prime exponent can be searched`);
  const fault = faultOfExponent(stores.form, p);
  if (fault) throw new InputError(fault);
  const coverage = stores.coverage.readCleared({ from: p, to: p });
  const [searched, statements, factors] = [coverage.searchedK(p), stores.statements.of(p), stores.factors.of(p)];
  const depths = coverage.patchesOf(p).map(({ depth }) => depth);
  const [reach, pminus1] = [reachOf(p, depths, searched, statements), bestPminus1(statements)];
  const unbroken = unbrokenPartOf(p, searched);
  return {
    form: stores.form.name,
    exponent: String(p),
    state:
      factors.length > 0 ? "factored" : (settlementOf(stores.form, p, depths, searched, statements)?.outcome ?? "open"),
    bits: reach.bits,
    bitsSource: sourceOf(reach),
    reportedBits: reachOf(p, [], [], statements).bits,
    targetBits: targetBits(p),
    gaps: subtractRanges({ from: 1n, to: reach.known.at(-1)?.to ?? 0n }, reach.known).map(inDigits),
    pminus1: pminus1
      ? { b1: String(pminus1.low), b2: String(pminus1.high), source: pminus1.source === HERE ? "here" : "reported" }
      : null,
    tests: testsIn(statements),
    ...provedTestsOf(
      stores,
      p,
      factors.map(({ factor }) => BigInt(factor)),
    ),
    statements: statements.filter(({ source }) => source !== HERE).map((statement) => statementView(stores, statement)),
    factors: factors.map(factorView),
    searchedToBits: unbroken.bits,
    searchedToK: String(unbroken.k),
    searched: searched.map(inDigits),
  };
}
