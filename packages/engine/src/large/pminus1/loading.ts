/** Residues on their way into registers. */
import { isSame } from "../bytes.ts";
import type { Register, Registers } from "../registers.ts";
import { CheckFailed } from "../workbench.ts";

export const ONE = Uint8Array.of(1);

/** Reads a least residue back, since a fault that spoils every writing of it alike would pass any other check. */
export async function load(registers: Registers, to: Register, bytes: Uint8Array): Promise<void> {
  await registers.write(to, bytes);
  if (bytes !== ONE && !isSame(await registers.read(to), bytes)) throw new CheckFailed("a residue was altered");
}

export async function loadMultiplier(registers: Registers, to: Register, bytes: Uint8Array): Promise<void> {
  await load(registers, to, bytes);
  await registers.toMultiplier(to, to);
}

/** Multiplies `product` by each of the residues. It overwrites `spare`. */
export async function multiplyByAll(
  registers: Registers,
  product: Register,
  spare: Register,
  residues: readonly Uint8Array[],
): Promise<void> {
  for (const residue of residues) {
    await loadMultiplier(registers, spare, residue);
    await registers.multiply(product, spare);
  }
}
