/** The search by divisor, as a kind of search. */
import { exponentRuledOutBy, isMersenneFactor, isPrime, max, min, type Range } from "@mfleet/math";
import { Decimal, type DivisorsSpec } from "@mfleet/protocol";
import { z } from "zod";
import type { Row } from "../findings.ts";
import { cutFront, FalseResult, type Kind, type Verified } from "../kind.ts";
import { pacer } from "../pacer.ts";
import { randomIn } from "../random.ts";
import { contains, lengthOf } from "../ranges.ts";
import { Span, spanOf } from "../spans.ts";
import { rangeKind } from "./range-kind.ts";

const COST_PER_DIVISOR = 25;
const FACTORS_PER_UNIT = 10_000;
/** About one in ten is a factor, so a worker that reports none is nearly always caught in its first unit. */
const SAMPLED_PRIMES = 32;

const Unit = Span.extend({ exponents: Span.optional() });
type Unit = z.output<typeof Unit>;

/** Exponent and factor, by exponent and then by factor. */
const Result = z.array(z.tuple([Decimal, Decimal])).max(5 * FACTORS_PER_UNIT);
type Result = z.output<typeof Result>;

/** Factors for each number near q: a fit, within a fifth of the counts from 10^6 to 2^64. */
const densityAt = (q: bigint): number => 0.57 / Math.log(Math.max(Number(q), 1e5)) ** 2;

const wants = ({ exponents }: Unit, p: bigint): boolean => !exponents || contains(exponents, p);

const isTrue = (unit: Unit, [p, q]: Row): boolean =>
  contains(unit, q) && wants(unit, p) && p < q && isPrime(p) && isMersenneFactor(p, q);

/** The first prime from a random point on that is 1 or 7 (mod 8), as every factor is. */
function samplePrime(range: Range): bigint | undefined {
  for (let q = randomIn(range) | 1n; q <= range.to; q += 2n) if (((q + 1n) & 4n) === 0n && isPrime(q)) return q;
  return undefined;
}

async function verify(unit: Unit, factors: Result): Promise<Verified> {
  const pace = pacer();
  const claimed = new Set<bigint>();
  for (const [p, q] of factors) {
    if (claimed.has(q)) throw new FalseResult(`${q} is claimed twice`);
    if (!isTrue(unit, [p, q])) throw new FalseResult(`${q} is no prime factor of M${p} within the unit`);
    claimed.add(q);
    await pace();
  }
  for (let sample = 0; sample < SAMPLED_PRIMES; sample++) {
    const q = samplePrime(unit);
    const p = q && !claimed.has(q) && exponentRuledOutBy(q);
    if (p && wants(unit, p)) throw new FalseResult(`${q} is a factor of M${p}, and was not reported`);
    await pace();
  }
  return { rows: factors, factors, work: lengthOf(unit) };
}

export const divisors: Kind<DivisorsSpec, Unit, Result> = rangeKind({
  name: "divisors",
  columns: ["exponent", "factor"],
  workUnit: "divisors",
  unproven: "nothing",
  unitSchema: Unit,
  resultSchema: Result,
  rangeOf({ divisors: { from, to }, exponents }) {
    // q = 2kp + 1.
    const first = exponents ? max(from, min(2n * exponents.from + 1n, to)) : from;
    return { from: first, to };
  },
  size(_spec, region) {
    const work = Number(lengthOf(region));
    return { cost: work * COST_PER_DIVISOR, work };
  },
  summarize({ divisors: { from, to }, exponents }) {
    return `divisors ${from}..${to}${exponents ? `, only for exponents ${exponents.from}..${exponents.to}` : ""}`;
  },
  cut: (_spec, region, cost) =>
    cutFront(region, Math.min(cost / COST_PER_DIVISOR, FACTORS_PER_UNIT / densityAt(region.from))),
  unit: ({ exponents }, [region]) => ({ ...spanOf(region), exponents }),
  verify,
  claims: (factors) => factors,
  isTrue,
});
