/** Products and powers of registers. None of this is checked. */
import type { Register, Registers } from "./registers.ts";

/** Two registers whose values are lost. */
export type Scratch = readonly [Register, Register];

/** `scratch` may be `by` itself. */
export async function multiplyBy(registers: Registers, to: Register, by: Register, scratch: Register): Promise<void> {
  await registers.toMultiplier(scratch, by);
  await registers.multiply(to, scratch);
}

/** Raises a register to a power, two bits at a time where both are set: about one product for three squarings. */
export async function raise(registers: Registers, base: Register, exponent: bigint, scratch: Scratch): Promise<void> {
  if (exponent === 0n) return registers.write(base, Uint8Array.of(1));
  const [once, thrice] = scratch;
  await registers.toMultiplier(once, base);
  await registers.copy(thrice, base);
  await registers.square(thrice, 1);
  await registers.multiply(thrice, once);
  const [first, ...windows] = exponent.toString(2).match(/0*11?|0+$/g) ?? [];
  if (first === "11") await registers.copy(base, thrice);
  await registers.toMultiplier(thrice, thrice);
  for (const window of windows) {
    await registers.square(base, window.length);
    if (window.endsWith("1")) await registers.multiply(base, window.endsWith("11") ? thrice : once);
  }
}

/** Sets a register to 3^exponent, which takes only squarings. */
export async function powerOfThree(registers: Registers, to: Register, exponent: bigint): Promise<void> {
  const triples = Uint8Array.from(exponent.toString(2), Number);
  await registers.write(to, Uint8Array.of(1));
  await registers.square(to, triples.length, { triples });
}
