/**
 * A product whose answer takes no multiplying to know, so that it is cheap at any size. Gerbicz's check shows only that
 * a device's squares and products agree with each other. This shows that they are modulo 2^p - 1, and rightly converted.
 */
import { residueBytesOf } from "@mfleet/math";
import { isSame, leastOf } from "./bytes.ts";
import type { Registers } from "./registers.ts";

export const KNOWN_ANSWER_REGISTERS = 2;
const [VALUE, MULTIPLIER] = [0, 1];

/** The sum of 2^bit over `bits`, modulo 2^p - 1. */
function sumOfPowers(bits: readonly number[], p: number): Uint8Array {
  const bytes = new Uint8Array(residueBytesOf(p));
  for (let bit of bits) {
    for (let carries = true; carries; bit++) {
      const [index, mask] = [(bit % p) >> 3, 1 << ((bit % p) & 7)];
      carries = ((bytes[index] as number) & mask) !== 0;
      (bytes[index] as number) ^= mask;
    }
  }
  return leastOf(bytes, p);
}

/** Cubes a number with a few bits, whose products wrap round the top. */
export async function givesKnownAnswer(registers: Registers): Promise<boolean> {
  const { p } = registers;
  const bits = [0.03, 0.23, 0.41, 0.67, 0.89].map((share) => Math.floor(share * p)).concat(p - 1);
  await registers.write(VALUE, sumOfPowers(bits, p));
  await registers.toMultiplier(MULTIPLIER, VALUE);
  await registers.square(VALUE, 1);
  await registers.multiply(VALUE, MULTIPLIER);
  const cube = bits.flatMap((a) => bits.flatMap((b) => bits.map((c) => a + b + c)));
  return isSame(await registers.read(VALUE), sumOfPowers(cube, p));
}
