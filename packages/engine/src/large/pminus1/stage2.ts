/**
 * Stage 2 of P-1 over one range of primes: the product of x^((mD)^2) - x^(j^2) for the pairs that `pairings` names.
 *
 * At the end, the last giant and all the babies are multiplied together and compared with one plain power of x. Each
 * giant is made from the multiplier of the one before, so that proves every term's two halves, and that none was damaged
 * in memory. Nothing proves the running product itself, short of making it twice.
 */
import { MAX_DIVISOR_BITS } from "@mfleet/math";
import { isSame, isZero } from "../bytes.ts";
import type { Register, Registers } from "../registers.ts";
import { CheckFailed } from "../workbench.ts";
import { load, ONE } from "./loading.ts";
import { giantsOf, pairings, type Shape } from "./pairing.ts";

const [X, X_MULTIPLIER, PRODUCT, CURRENT, RATIO, GROWTH, SPARE, FIRST_BABY] = [0, 1, 2, 3, 4, 5, 6, 7];
/** Beside one for each baby. */
export const STAGE2_REGISTERS = FIRST_BABY;

async function loadX(registers: Registers, x: Uint8Array): Promise<void> {
  await load(registers, X, x);
  await registers.toMultiplier(X_MULTIPLIER, X);
}

/** Sets a register to a power of x. */
async function powerOfX(registers: Registers, to: Register, exponent: bigint): Promise<void> {
  await (exponent === 0n ? registers.write(to, ONE) : registers.copy(to, X));
  for (const bit of exponent.toString(2).slice(1)) {
    await registers.square(to, 1);
    if (bit === "1") await registers.multiply(to, X_MULTIPLIER);
  }
}

/**
 * Walks over x^(n^2) for n = first, first + step and so on, by second differences. Each call of what it gives makes the
 * next power, as a multiplier in the register that is named. That must be left as it is until the call after.
 */
async function startWalk(registers: Registers, first: number, step: number): Promise<(to: Register) => Promise<void>> {
  const [n, d] = [BigInt(first), BigInt(step)];
  await powerOfX(registers, RATIO, 2n * n * d + d * d);
  await powerOfX(registers, GROWTH, 2n * d * d);
  await registers.toMultiplier(GROWTH, GROWTH);
  let previous: Register | undefined;
  return async (to) => {
    if (previous === undefined) await powerOfX(registers, SPARE, n * n);
    else {
      await registers.copy(SPARE, RATIO);
      await registers.multiply(SPARE, previous);
      await registers.multiply(RATIO, GROWTH);
    }
    await registers.toMultiplier(to, SPARE);
    previous = to;
  };
}

async function makeBabies(registers: Registers, babies: readonly number[]): Promise<void> {
  const homes = new Map(babies.map((j, place) => [j, FIRST_BABY + place]));
  for (const first of [1, 5]) {
    const next = await startWalk(registers, first, 6);
    for (let j = first; j <= (babies.at(-1) as number); j += 6) await next(homes.get(j) ?? CURRENT);
  }
}

/** For the primes above `from` and up to `to`, and stage 1's residue x. */
export async function stage2Product(
  registers: Registers,
  x: Uint8Array,
  shape: Shape,
  from: number,
  to: number,
): Promise<Uint8Array> {
  const { stride, babies } = shape;
  const { first, last } = giantsOf(shape, from, to);
  await loadX(registers, x);
  await makeBabies(registers, babies);
  const nextGiant = await startWalk(registers, first * stride, stride);
  await registers.write(PRODUCT, ONE);
  for (const places of pairings(shape, from, to)) {
    await nextGiant(CURRENT);
    for (const place of places) await registers.multiply(PRODUCT, CURRENT, FIRST_BABY + place);
  }
  const product = await registers.read(PRODUCT);

  await registers.write(SPARE, ONE);
  await registers.multiply(SPARE, CURRENT);
  for (const place of babies.keys()) await registers.multiply(SPARE, FIRST_BABY + place);
  const walked = await registers.read(SPARE);
  await loadX(registers, x);
  const squares = [last * stride, ...babies].reduce((sum, n) => sum + BigInt(n) ** 2n, 0n);
  await powerOfX(registers, SPARE, squares);
  if (!isSame(walked, await registers.read(SPARE))) throw new CheckFailed("the powers of stage 2 were wrong");
  // Only a small number has all its factors found at once. Powers of 0 or 1 are all alike, and that is the gcd's to refuse.
  const isTrivial = (x[0] ?? 0) <= 1 && isZero(x.subarray(1));
  if (isZero(product) && registers.p > MAX_DIVISOR_BITS && !isTrivial) throw new CheckFailed("stage 2 ended in 0");
  return product;
}
