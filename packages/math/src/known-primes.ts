/** The exponents whose numbers are known to be prime: OEIS A000043 and A000978. The larger W(p) are probable primes. */
import type { Form, FormName } from "./forms.ts";

const EXPONENTS: Record<FormName, ReadonlySet<number>> = {
  mersenne: new Set([
    2, 3, 5, 7, 13, 17, 19, 31, 61, 89, 107, 127, 521, 607, 1279, 2203, 2281, 3217, 4253, 4423, 9689, 9941, 11213,
    19937, 21701, 23209, 44497, 86243, 110503, 132049, 216091, 756839, 859433, 1257787, 1398269, 2976221, 3021377,
    6972593, 13466917, 20996011, 24036583, 25964951, 30402457, 32582657, 37156667, 42643801, 43112609, 57885161,
    74207281, 77232917, 82589933, 136279841,
  ]),
  wagstaff: new Set([
    3, 5, 7, 11, 13, 17, 19, 23, 31, 43, 61, 79, 101, 127, 167, 191, 199, 313, 347, 701, 1709, 2617, 3539, 5807, 10501,
    10691, 11279, 12391, 14479, 42737, 83339, 95369, 117239, 127031, 138937, 141079, 267017, 269987, 374321, 986191,
    4031399, 13347311, 13372531, 15135397,
  ]),
};

export const knownPrimesOf = ({ name }: Form): bigint[] => Array.from(EXPONENTS[name], BigInt);

export const isKnownPrime = ({ name }: Form, p: bigint): boolean => EXPONENTS[name].has(Number(p));
