/** Even perfect numbers, as a kind of search. */
import {
  isMersenneFactor,
  isPrime,
  lucasLehmerResidue,
  MAX_PERFECT_EXPONENT,
  perfectNumberDigits,
  primesBetween,
  type Range,
} from "@mfleet/math";
import { Decimal, type PerfectSpec } from "@mfleet/protocol";
import { z } from "zod";
import type { Row } from "../findings.ts";
import { cutFront, FalseResult, type Kind, type Verified } from "../kind.ts";
import { pacer } from "../pacer.ts";
import { randomIn } from "../random.ts";
import { contains, lengthOf } from "../ranges.ts";
import { Span, spanOf } from "../spans.ts";
import { rangeKind } from "./range-kind.ts";

/** Far past what trial factoring finds of one exponent. */
const MAX_FACTORS = 32;

/** For each prime exponent in order, its factors, or else the low 64 bits of its Lucas-Lehmer residue. */
const Result = z
  .array(z.object({ exponent: Decimal, factors: z.array(Decimal).max(MAX_FACTORS), residue: Decimal.optional() }))
  .max(Number(MAX_PERFECT_EXPONENT) / 10);
type Result = z.output<typeof Result>;

/** A test takes 0.03 to 0.045 p^2.5 ns on AMD Zen 4. This allows for a processor half as fast. */
const slowTestMsOf = (p: bigint): number => 1e-7 * Number(p) ** 2.5;

/** At 0.03 p^2.5 ns a test, with one number in twenty needing one, this is the sum. */
const COST_SCALE = 4e-4;
const COST_POWER = 3.5;
const costBelow = (p: bigint): number => COST_SCALE * Number(p) ** COST_POWER;

/** A test costs the coordinator as much as a worker. So it is always repeated up to p = 1,000, and ever less above. */
const isSampled = (p: bigint): boolean => randomIn({ from: 1n, to: p * p }) <= 1000n ** 2n;

async function verify(unit: Range, verdicts: Result): Promise<Verified> {
  const exponents = verdicts.map(({ exponent }) => exponent);
  if (exponents.join() !== [...primesBetween(unit.from, unit.to)].join()) {
    throw new FalseResult(`the exponents are not the primes from ${unit.from} to ${unit.to}`);
  }
  const pace = pacer();
  const found = { rows: [] as Row[], factors: [] as Row[] };
  const tests = verdicts.filter(({ factors }) => factors.length === 0);
  for (const { exponent: p, factors, residue } of verdicts) {
    if (factors.length > 0 === (residue !== undefined)) throw new FalseResult(`M${p} needs factors or a residue`);
    for (const q of new Set(factors)) {
      if (!isMersenneFactor(p, q)) throw new FalseResult(`${q} is no prime factor of M${p}`);
      found.factors.push([p, q]);
    }
    const isRepeated = residue === 0n || (residue !== undefined && isSampled(p));
    if (isRepeated && residue !== (await lucasLehmerResidue(p, pace))) {
      throw new FalseResult(`the Lucas-Lehmer residue of M${p} is wrong`);
    }
    if (residue === 0n) found.rows.push([p, BigInt(perfectNumberDigits(p))]);
    await pace();
  }
  return {
    ...found,
    tests: tests.map(({ exponent, residue }) => ({ p: exponent, isPrime: residue === 0n })),
    work: lengthOf(unit),
  };
}

export const perfect: Kind<PerfectSpec, Range, Result> = rangeKind({
  name: "perfect",
  columns: ["exponent", "digits"],
  workUnit: "exponents",
  cpuOnly: true,
  unproven: "tests",
  unitSchema: Span,
  resultSchema: Result,
  rangeOf: ({ exponents }) => spanOf(exponents),
  size: (_spec, region) => ({
    cost: costBelow(region.to + 1n) - costBelow(region.from),
    work: Number(lengthOf(region)),
  }),
  longestStepMs: ({ to }) => slowTestMsOf(to),
  cut: (_spec, region, cost) =>
    cutFront(region, ((costBelow(region.from) + cost) / COST_SCALE) ** (1 / COST_POWER) - Number(region.from)),
  unit: (_spec, [region]) => spanOf(region),
  verify,
  claims: (verdicts) =>
    verdicts.flatMap(({ exponent, factors, residue }) =>
      (residue === undefined ? factors : [residue]).map((value): Row => [exponent, value]),
    ),
  isTrue: async (unit, [p, value]) =>
    contains(unit, p) && isPrime(p) && (isMersenneFactor(p, value) || value === (await lucasLehmerResidue(p, pacer()))),
});
