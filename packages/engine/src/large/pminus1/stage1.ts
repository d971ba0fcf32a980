/**
 * Stage 1 of P-1: a power with any exponent, under Darren Li's form of Gerbicz's check.
 *
 * The exponent's bits are cut into blocks of L, and each takes x to x^(2^L) b^e, for the base b and the block's value e.
 * So if A is the product of x before each block and S is the sum of the blocks, then A x_last = x_first A^(2^L) b^S.
 * That costs a product for each block, and L squarings at the end.
 */
import { isSame, isZero } from "../bytes.ts";
import { multiplyBy } from "../powers.ts";
import type { Register, Registers } from "../registers.ts";
import { CheckFailed } from "../workbench.ts";
import { load, loadMultiplier, ONE } from "./loading.ts";

const [X, A, SPARE, FIRST_ODD_POWER] = [0, 1, 2, 3];
export const STAGE1_REGISTERS = 3;
/** Its products add 1.2% to the squarings, and a longer block would gain less than that. */
const LONGEST_BLOCK = 128;
const WIDEST_WINDOW = 6;

/** Takes x to x^(2^n) b^e, where `bits` are the n binary digits of e. */
type Advance = (x: Register, bits: string) => Promise<void>;

const advanceByThree =
  (registers: Registers): Advance =>
  (x, bits) =>
    registers.square(x, bits.length, { triples: Uint8Array.from(bits, Number) });

/** By sliding windows of `width` bits, over a table of the base's odd powers. It overwrites X. */
async function advanceByResidue(registers: Registers, base: Uint8Array, width: number): Promise<Advance> {
  await load(registers, X, base);
  await registers.toMultiplier(FIRST_ODD_POWER, X);
  for (let index = 1; index < 2 ** (width - 1); index++) {
    await registers.multiply(X, FIRST_ODD_POWER);
    await registers.multiply(X, FIRST_ODD_POWER);
    await registers.toMultiplier(FIRST_ODD_POWER + index, X);
  }
  return async (x, bits) => {
    let done = 0;
    for (let first = bits.indexOf("1"); first >= 0; first = bits.indexOf("1", done)) {
      const end = bits.lastIndexOf("1", first + width - 1) + 1;
      await registers.square(x, end - done);
      await registers.multiply(x, FIRST_ODD_POWER + (Number.parseInt(bits.slice(first, end), 2) >> 1));
      done = end;
    }
    await registers.square(x, bits.length - done);
  };
}

/** `prepare` makes the base ready, and does so afresh for the check. */
async function guardedPower(
  registers: Registers,
  start: Uint8Array | undefined,
  digits: string,
  prepare: (isForCheck: boolean) => Promise<Advance>,
): Promise<Uint8Array> {
  let blockBits = Math.min(LONGEST_BLOCK, 2 ** Math.round(Math.log2(digits.length) / 2));
  // Only a power that starts from 1 can be padded with zeros.
  while (start && digits.length % blockBits) blockBits /= 2;
  const bits = digits.padStart(Math.ceil(digits.length / blockBits) * blockBits, "0");
  const first = start ?? ONE;

  const advance = await prepare(false);
  await registers.write(X, first);
  await registers.write(A, first);
  let sum = 0n;
  for (let at = 0; at < bits.length; at += blockBits) {
    if (at > 0) await multiplyBy(registers, A, X, SPARE);
    const block = bits.slice(at, at + blockBits);
    await advance(X, block);
    sum += BigInt(`0b${block}`);
  }
  const last = await registers.read(X);

  // Both ends are written again from their bytes, so a fault on the way to or from the device shows too.
  const check = await prepare(true);
  await registers.toMultiplier(A, A);
  await registers.write(X, last);
  await registers.multiply(X, A);
  const left = await registers.read(X);
  const sumBits = sum.toString(2).padStart(blockBits, "0");
  await registers.write(X, ONE);
  await check(X, sumBits.slice(0, -blockBits));
  await registers.multiply(X, A);
  await check(X, sumBits.slice(-blockBits));
  await loadMultiplier(registers, SPARE, first);
  await registers.multiply(X, SPARE);
  // Zero would pass any check, and is a power of 3 only modulo M2 = 3.
  if ((isZero(left) && registers.p > 2) || !isSame(left, await registers.read(X))) {
    throw new CheckFailed("Li's check failed");
  }
  return last;
}

/** start^(2^n) 3^e, where `bits` are the n binary digits of e. */
export const powerOfThree = (registers: Registers, start: Uint8Array | undefined, bits: string): Promise<Uint8Array> =>
  guardedPower(registers, start, bits, async () => advanceByThree(registers));

/** The widest window whose table fits among `most` registers, and repays its making. */
export function windowFor(bitCount: number, most: number): { width: number; count: number } {
  const fitting = Math.log2(Math.max(1, Math.min(most - STAGE1_REGISTERS, bitCount / 64)));
  const width = Math.min(WIDEST_WINDOW, 1 + Math.floor(fitting));
  return { width, count: STAGE1_REGISTERS + 2 ** (width - 1) };
}

/** base^e, where `bits` are the binary digits of e. */
export const powerOfResidue = (
  registers: Registers,
  base: Uint8Array,
  bits: string,
  width: number,
): Promise<Uint8Array> =>
  guardedPower(registers, undefined, bits, (isForCheck) => advanceByResidue(registers, base, isForCheck ? 1 : width));
