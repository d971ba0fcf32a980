/** Random slices for the self-test, chosen to reach the parts of a kernel that only some work uses. */
import { type Layout, radixBitsOf, startBitsOf } from "@mfleet/kernels";
import { bitLength, EXPONENT_BITS, isPrime, lastKBelow, type Slice } from "@mfleet/math";

/** Draws a number of up to 256 bits. */
export type Random = (bits: number) => bigint;

/** A prime, so that every bit of the state is as good as any other. */
const MODULUS = (1n << 521n) - 1n;
/** Any large multiplier serves: the slices need variety, not secrecy. */
const MULTIPLIER = 7n ** 185n;

export function randomFrom(seed: string): Random {
  let state = 1n;
  const step = (input: number): bigint => {
    state = ((state + BigInt(input)) * MULTIPLIER) % MODULUS;
    return state;
  };
  for (const byte of new TextEncoder().encode(seed)) step(byte);
  return (bits) => BigInt.asUintN(bits, step(1));
}

/** As many as the widest layout has limbs. */
const SHORT_SLICES = 10;
/**
 * A CPU kernel has separate code for each of its vectors, so one wrong instruction may spoil only a sixth of the
 * candidates. Over 800 k of the short slices outlast its sieve, and with one witness bit a quarter of the spoilt ones
 * are false hits: such a fault in a step passes (23/24)^800 of the time, under once in 10^14.
 */
const SHORT_SLICE_BITS = 10;
/** Offsets this far reach the second narrow limb. */
const LONG_SLICE_BITS = 17;
/** Below 2^8, an exponent has fewer candidates than a slice. */
const LEAST_EXPONENT_BITS = 10;
/** q = 2kp + 1 takes one bit, and k stays within a quarter of its top. */
const SPARE_BITS = 3;

/** The leading bits of a ladder's path stay below this, and its start's power below half of it. */
const reachOf = (layout: Layout): number => radixBitsOf(layout) + startBitsOf(layout);

/** The inverse of `ladderOf`, with random steps. Moving down to a prime changes only the last of them. */
function exponentWith(random: Random, layout: Layout, exponentBits: number, startPower: number): bigint {
  const [w, reach] = [radixBitsOf(layout), reachOf(layout)];
  const steps = exponentBits - bitLength(BigInt(reach - 1));
  let p = (BigInt(reach - 1 - startPower) << BigInt(steps)) + random(steps) - BigInt(w);
  while (!isPrime(p)) p--;
  return p;
}

/** Near the top of the layout's range, with the longest exponent that fits: it fills the limbs of 2p. */
function sliceOf(random: Random, layout: Layout, lengthBits: number, startPower: number): Slice {
  const p = exponentWith(random, layout, Math.min(layout.bits - lengthBits - SPARE_BITS, EXPONENT_BITS), startPower);
  const top = lastKBelow(p, layout.bits);
  const lastK = top - (random(128) % (top / 4n));
  return { p, firstK: lastK - (1n << BigInt(lengthBits)) + 1n, lastK };
}

/** A ladder's start leaves the limbs below it idle, so each limb gets one. */
export function shortSlices(random: Random, layout: Layout): Slice[] {
  const startPowerOf = (index: number): number => Math.floor(((index + 0.5) * reachOf(layout)) / 2 / SHORT_SLICES);
  return Array.from({ length: SHORT_SLICES }, (_, index) =>
    sliceOf(random, layout, SHORT_SLICE_BITS, startPowerOf(index)),
  );
}

/** For the products that turn a far offset into q. Its witness bits leave as many hits as a short slice has survivors. */
export function longSlice(random: Random, layout: Layout): { slice: Slice; witnessBits: number } {
  const lengthBits = Math.min(LONG_SLICE_BITS, layout.bits - SPARE_BITS - LEAST_EXPONENT_BITS);
  return { slice: sliceOf(random, layout, lengthBits, 0), witnessBits: lengthBits - SHORT_SLICE_BITS };
}
