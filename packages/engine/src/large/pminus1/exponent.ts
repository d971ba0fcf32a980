/** Stage 1's exponent, as binary digits. It has millions, so it is built in parts, with a pause after each. */
import { productOf, stage1Factors } from "@mfleet/math";

/** What the exponent is multiplied by as B1 goes from `from` to `to`. */
export async function exponentBetween(from: number, to: number, pause: () => unknown): Promise<bigint> {
  let parts: bigint[] = [];
  for (const part of stage1Factors(from, to)) {
    parts.push(part);
    await pause();
  }
  while (parts.length > 1) {
    const joined: bigint[] = [];
    for (let index = 0; index < parts.length; index += 2) {
      joined.push(productOf(parts.slice(index, index + 2)));
      await pause();
    }
    parts = joined;
  }
  return productOf(parts);
}

const BOUNDS_KEPT = 4;
/** By B1. Every piece of a stage 1 needs the whole, and neighbouring exponents share it. */
const kept = new Map<number, bigint>();

/** The digits worth from 2^low to below 2^high, or else to the top. */
export async function digitsOf(
  { p, b1, high, low }: { p: number; b1: number; high?: number | undefined; low: number },
  pause: () => unknown,
): Promise<string> {
  const multiple = kept.get(b1) ?? (await exponentBetween(1, b1, pause));
  if (!kept.has(b1) && kept.size >= BOUNDS_KEPT) kept.clear();
  kept.set(b1, multiple);
  const upper = (2n * BigInt(p) * multiple) >> BigInt(low);
  if (high === undefined) return upper.toString(2);
  return BigInt.asUintN(high - low, upper)
    .toString(2)
    .padStart(high - low, "0");
}
