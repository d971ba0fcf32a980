/**
 * Which residues are hits: those whose hash is among the 1 in 2^witnessBits that are nearest to 0.
 *
 *     hash = distance * (q + HASH_OFFSET) * salt  (mod 2^HASH_BITS)
 *
 * A factor's distance is 0, so it is a hit under every salt, and needs no test of its own. Both multipliers are odd, so over
 * the salts any other hash is spread evenly, and is a hit once in 2^witnessBits. The exception is a distance that ends in
 * HASH_BITS - witnessBits zeros: that is a hit always if all its HASH_BITS are zeros, and otherwise never.
 *
 * A factor lies in the middle of the hits, so an error that pushes it out takes half of the witnesses with it.
 */

/** A product of two such numbers fits the doubles of a kernel, and a salt fits a number in JSON. */
export const HASH_BITS = 50;
/** Enough for a unit of 2^46 primes. */
export const MAX_WITNESS_BITS = 40;
/**
 * 2^HASH_BITS over the golden ratio, made even. With the salt alone as multiplier, residues below Q would all be missed
 * together by one salt in about Q / 2^witnessBits, and an honest worker accused. With q and this, it is one in
 * Q^3 / 2^witnessBits.
 */
export const HASH_OFFSET = 695_844_410_359_080n;

export const isSalt = (salt: number): boolean => salt % 2 === 1 && salt < 2 ** HASH_BITS;

/** The salt that some random bits stand for. */
export const saltOf = (bits: bigint): number => Number(BigInt.asUintN(HASH_BITS, bits) | 1n);

/**
 * The even number between -q and q that is residue - 1 modulo q. A kernel has it as 2y - q - 1, where y is half the residue
 * modulo q. That puts a factor in the middle of the range, where it is brought below q as the witnesses around it are. A 1
 * would nearly always need a subtraction that they seldom need, and a fault in that would lose only factors.
 */
const distanceOf = (q: bigint, residue: bigint): bigint => (residue & 1n ? residue : residue - q) - 1n;

export const hashOf = (q: bigint, residue: bigint, salt: number): bigint =>
  BigInt.asUintN(HASH_BITS, distanceOf(q, residue) * (q + HASH_OFFSET) * BigInt(salt));

/** A hit's hash, plus `centre`, has none of the bits of `mask`. */
export function windowOf(witnessBits: number): { centre: bigint; mask: bigint } {
  const width = 1n << BigInt(HASH_BITS - witnessBits);
  return { centre: width / 2n, mask: (1n << BigInt(HASH_BITS)) - width };
}

/** What a kernel reports. */
export function isHit(q: bigint, residue: bigint, witnessBits: number, salt: number): boolean {
  const { centre, mask } = windowOf(witnessBits);
  return ((hashOf(q, residue, salt) + centre) & mask) === 0n;
}
