/** Residues as bytes, little-endian, where turning 17 MB into a BigInt would take longer than the work itself. */
import { bytesOfResidue, lowHexOf, residueBytesOf, residueOfBytes } from "@mfleet/math";

export const isSame = (a: Uint8Array, b: Uint8Array): boolean => Buffer.compare(a, b) === 0;

export const isZero = (bytes: Uint8Array): boolean => bytes.every((byte) => byte === 0);

/** Whether it is below 2^p - 1, as every residue that registers give is. */
export function isLeast(bytes: Uint8Array, p: number): boolean {
  const last = residueBytesOf(p) - 1;
  const [top, mostTop] = [bytes[last] ?? 0, 2 ** (p - 8 * last) - 1];
  return top < mostTop || (top === mostTop && bytes.subarray(0, last).some((byte) => byte !== 0xff));
}

/** Modulo 2^p - 1, of a number that is not negative. */
export function reducedOf(wide: bigint, p: number): bigint {
  let value = wide;
  for (let high = value >> BigInt(p); high > 0n; high = value >> BigInt(p)) value = BigInt.asUintN(p, value) + high;
  return BigInt.asUintN(p, value + 1n) === 0n ? 0n : value;
}

/** What another worker gave may be any bytes, and registers take only those below 2^p. */
export const leastOf = (bytes: Uint8Array, p: number): Uint8Array =>
  isLeast(bytes, p) ? bytes : bytesOfResidue(reducedOf(residueOfBytes(bytes), p), p);

/** The low `bits` bits, a multiple of 8, in capital hex. */
export const lowHexOfBytes = (bytes: Uint8Array, bits: number): string =>
  lowHexOf(residueOfBytes(bytes.subarray(0, bits / 8)), bits);
