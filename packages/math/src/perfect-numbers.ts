/** It is perfect if M(p) is prime. */
export const perfectNumber = (p: bigint): bigint => ((1n << p) - 1n) << (p - 1n);

/** To 30 places. */
const LOG10_OF_2 = 301_029_995_663_981_195_213_738_894_724n;

/** Its decimal length, which is that of 2^(2p - 1): no power of ten lies between the two. */
export const perfectNumberDigits = (p: bigint): number => Number(((2n * p - 1n) * LOG10_OF_2) / 10n ** 30n) + 1;
