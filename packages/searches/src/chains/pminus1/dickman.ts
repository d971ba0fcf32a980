/** How likely a number is to have only small prime factors. Sizes are in bits. */

const STEPS = 128;
/** Past this, rho is below 10^-12. */
export const LAST_U = 12;

/** From u rho(u) = the integral of rho over u - 1 to u, by trapezoids. Its terms are positive, so small values stay accurate. */
function tabulate(): Float64Array {
  const table = new Float64Array(LAST_U * STEPS + 1).fill(1);
  for (let index = STEPS + 1; index < table.length; index++) {
    let sum = (table[index - STEPS] as number) / 2;
    for (let before = index - STEPS + 1; before < index; before++) sum += table[before] as number;
    table[index] = sum / (index - 0.5);
  }
  return table;
}

let rhos: Float64Array | undefined;

/** Dickman's function: the share of the numbers near x that have no prime factor above the u-th root of x. */
export function rho(u: number): number {
  if (u <= 1) return 1;
  if (u >= LAST_U) return 0;
  rhos ??= tabulate();
  const index = Math.floor(u * STEPS);
  const [below, above] = [rhos[index] as number, rhos[index + 1] as number];
  return below + (above - below) * (u * STEPS - index);
}

const SLICES = 8;

/** The share of the numbers of `bits` whose largest prime has at most `b2Bits`, and every other at most `b1Bits`. */
export function smoothShare(bits: number, b1Bits: number, b2Bits: number): number {
  let share = rho(bits / b1Bits);
  // By Mertens's theorem, a number has on average dt / t primes of t to t + dt bits.
  const width = (Math.min(b2Bits, bits) - b1Bits) / SLICES;
  for (let slice = 0; slice < SLICES && width > 0; slice++) {
    const primeBits = b1Bits + (slice + 0.5) * width;
    share += (rho((bits - primeBits) / b1Bits) * width) / primeBits;
  }
  return share;
}
