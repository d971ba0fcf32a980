/** Residues modulo 2^p - 1 as they are stored and sent: ceil(p / 8) bytes, little-endian. */

/** The largest exponent of a primality test. */
export const MAX_LARGE_EXPONENT = 1_000_000_000;
/** P-1's gcd takes about 2 bytes for each bit of the number, and WASM gives it 1.9 GiB. */
export const MAX_PMINUS1_EXPONENT = 600_000_000;

export const residueBytesOf = (p: number): number => Math.ceil(p / 8);

export const residueOfBytes = (bytes: Uint8Array): bigint =>
  BigInt(`0x0${Buffer.from(bytes).reverse().toString("hex")}`);

export const bytesOfResidue = (residue: bigint, p: number): Uint8Array =>
  Buffer.from(residue.toString(16).padStart(2 * residueBytesOf(p), "0"), "hex").reverse();

/** The low `bits` bits, a multiple of 4, in capital hex as GIMPS writes them. */
export const lowHexOf = (value: bigint, bits = 64): string =>
  BigInt.asUintN(bits, value)
    .toString(16)
    .toUpperCase()
    .padStart(bits / 4, "0");
