import { type Form, fitsMod8, isFactor } from "./forms.ts";
import { isPrime } from "./primality.ts";

/** Of 73 bits, where most work is done, and with a k large enough for a long slice around it. */
export const DEEP_FACTOR = [137n, 5439042183600204290159n] as const;

/**
 * Prime factors q of M(p), as [p, q], from 5 to 123 bits. Those of small p come from factoring M(p) with PARI/GP,
 * and those of large p from a search over small k with it.
 */
export const KNOWN_FACTORS: readonly (readonly [bigint, bigint])[] = [
  [11n, 23n],
  [43n, 431n],
  [65353n, 17122487n],
  [1048391n, 260000969n],
  [67107499n, 148844432783n],
  [79n, 1113491139767n],
  [4294966769n, 10136121574841n],
  [191n, 332584516519201n],
  [1099511625881n, 3931853574150457n],
  [173n, 70084436712553223n],
  [101n, 341117531003194129n],
  [18446744073709539839n, 36893488147419079679n],
  [72057594037923181n, 203922991127322602231n],
  [103n, 3976656429941438590393n],
  DEEP_FACTOR,
  [18446744073709549811n, 328204470559440310237313n],
  [149n, 8235109336690846723986161n],
  [97n, 13842607235828485645766393n],
  [193n, 14732265321145317331353282383n],
  [139n, 123876132205208335762278423601n],
  [263n, 383725126655170964501315730676446647n],
  [131n, 10350794431055162386718619237468234569n],
];

/** The same of W(p), from PARI/GP. Both classes modulo 8 are among them. */
const KNOWN_WAGSTAFF_FACTORS: typeof KNOWN_FACTORS = [
  [29n, 59n],
  [37n, 1777n],
  [14000087n, 75712470497n],
  [67n, 6713103182899n],
  [157n, 96833299198971305921n],
  [139n, 51542639524661795300074174250365699n],
];

export const knownFactorsOf = ({ name }: Form): typeof KNOWN_FACTORS =>
  ({ mersenne: KNOWN_FACTORS, wagstaff: KNOWN_WAGSTAFF_FACTORS })[name];

/** With p < 2^64, a wider factor needs a larger k, and each doubling of k doubles the search for one. */
const WIDEST_UNLISTED_BITS = 69;
const SMALL_PRIMES = [3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97];
const unlisted = new Map<string, readonly [bigint, bigint]>();

/** The first factor 2kp + 1 from about `start` on. */
function nextFactor(form: Form, k: number, start: bigint): readonly [bigint, bigint] {
  const first = start | 1n;
  const residues = SMALL_PRIMES.map((prime) => Number(first % BigInt(prime)));
  const residueMod8 = Number(first & 7n);
  for (let offset = 0; ; offset += 2) {
    const isSieved = SMALL_PRIMES.some((prime, index) => {
      const p = ((residues[index] as number) + offset) % prime;
      return p === 0 || (2 * k * p + 1) % prime === 0;
    });
    if (isSieved || !fitsMod8(form, 2 * k * (residueMod8 + offset) + 1)) continue;
    const p = first + BigInt(offset);
    const q = 2n * BigInt(k) * p + 1n;
    if (isFactor(form, p, q) && isPrime(p)) return [p, q];
  }
}

/**
 * A factor of about `bits` bits, from 21 up to 69 at most, that no table holds: it is found once in a
 * process, at an exponent that `draw`, from 0 to 1, chooses. A worker cannot know that it is known.
 */
export function unlistedFactor(form: Form, bits: number, draw: number): readonly [p: bigint, q: bigint] {
  const width = Math.min(bits, WIDEST_UNLISTED_BITS);
  const name = `${form.name} ${width}`;
  // A multiple of 4 suits both forms, and a multiple of 3 makes q likelier to be prime.
  const k = width <= 65 ? 1 : 12;
  // Up to a fifth above the least, which keeps p below 2^64 and q within its width.
  const start = BigInt(Math.ceil((2 ** (width - 2) / k) * (1.01 + 0.2 * draw)));
  const found = unlisted.get(name) ?? nextFactor(form, k, start);
  unlisted.set(name, found);
  return found;
}
