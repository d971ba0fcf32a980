import type { Range } from "@mfleet/math";
import { findCycles } from "../numbers/cycles.ts";
import { findFactorsByDivisor } from "../numbers/divisors.ts";
import type { Engine } from "../threads/engine.ts";

type Pairs = [bigint, bigint][];

export async function computeCycles(unit: Range, engine: Engine, signal: AbortSignal): Promise<Pairs> {
  const rows: Pairs = [];
  // Not from a cache: a unit that is run again has to be computed again.
  for await (const { first, cycles } of findCycles(engine, unit, signal)) {
    for (const [index, cycle] of cycles.entries()) rows.push([first + BigInt(2 * index), cycle]);
  }
  return rows;
}

export async function computeDivisors(
  { from, to, exponents }: Range & { readonly exponents?: Range },
  engine: Engine,
  signal: AbortSignal,
): Promise<Pairs> {
  const found = await findFactorsByDivisor(engine, { divisors: { from, to }, exponents }, signal);
  return found.map(({ exponent, factor }) => [exponent, factor]);
}
