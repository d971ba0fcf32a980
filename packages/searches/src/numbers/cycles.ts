/** Divisor cycles, as a kind of search. */
import { isMersenneFactor, isPrime, oddNumbersOf, orderOfTwo, powMod, type Range } from "@mfleet/math";
import { type CyclesSpec, Decimal } from "@mfleet/protocol";
import { z } from "zod";
import type { Row } from "../findings.ts";
import { cutFront, FalseResult, type Kind, type Verified } from "../kind.ts";
import { pacer } from "../pacer.ts";
import { randomIn } from "../random.ts";
import { contains } from "../ranges.ts";
import { Span, spanOf } from "../spans.ts";
import { rangeKind } from "./range-kind.ts";

const CYCLES_PER_UNIT = 1 << 14;
const SAMPLED_CYCLES = 16;

/** Each odd divisor with its cycle, in order. */
const Result = z.array(z.tuple([Decimal, Decimal])).max(CYCLES_PER_UNIT);
type Result = z.output<typeof Result>;

/** Sending and storing a row outweigh computing it, until the divisors are large. */
const costPerCycle = ({ from }: Range): number => (from < 2 ** 36 ? 5_000 : 30_000);

const isTrue = (unit: Range, [divisor, cycle]: Row): boolean =>
  contains(unit, divisor) && divisor % 2n === 1n && orderOfTwo(divisor) === cycle;

async function verify(unit: Range, rows: Result): Promise<Verified> {
  const { first, count } = oddNumbersOf(unit);
  if (rows.length !== Number(count)) throw new FalseResult(`${rows.length} cycles came for ${count} divisors`);
  const falseCycle = ([divisor, cycle]: Row): Error => new FalseResult(`${cycle} is not the cycle of ${divisor}`);
  const pace = pacer();
  const factors: Row[] = [];
  for (const [index, row] of rows.entries()) {
    const [divisor, cycle] = row;
    if (divisor !== first + BigInt(2 * index)) throw new FalseResult(`divisor ${divisor} is out of place`);
    if (cycle === 0n || cycle > divisor) throw falseCycle(row);
    // A prime cycle of a prime divisor names the Mersenne number that it divides.
    if (divisor % (2n * cycle) !== 1n || !isPrime(cycle)) continue;
    if (powMod(2n, cycle, divisor) !== 1n) throw falseCycle(row);
    if (isMersenneFactor(cycle, divisor)) factors.push([cycle, divisor]);
    await pace();
  }
  for (let sample = 0; sample < SAMPLED_CYCLES && count > 0n; sample++) {
    const row = rows[Number(randomIn({ from: 0n, to: count - 1n }))];
    if (row && !isTrue(unit, row)) throw falseCycle(row);
    await pace();
  }
  return { rows, factors, work: count };
}

export const cycles: Kind<CyclesSpec, Range, Result> = rangeKind({
  name: "cycles",
  columns: ["divisor", "cycle"],
  workUnit: "divisors",
  unproven: "rows",
  unitSchema: Span,
  resultSchema: Result,
  rangeOf: ({ divisors }) => spanOf(divisors),
  size(_spec, region) {
    const work = Number(oddNumbersOf(region).count);
    return { cost: Math.max(work, 1) * costPerCycle(region), work };
  },
  cut: (_spec, region, cost) => cutFront(region, 2 * Math.min(Math.ceil(cost / costPerCycle(region)), CYCLES_PER_UNIT)),
  unit: (_spec, [region]) => spanOf(region),
  verify,
  claims: (rows) => rows,
  isTrue,
});
