/**
 * Which products stage 2 makes. For a *giant* step mD and a *baby* step j, x^((mD)^2) - x^(j^2) finds a factor whose
 * last prime is mD - j or mD + j. With babies well past D / 2, a prime has several giants to choose from, and most
 * primes can share their product with another.
 */
import { primeSegments } from "@mfleet/math";

export interface Shape {
  /** D, a multiple of 6. Its primes were taken before the range begins. */
  readonly stride: number;
  /** The first numbers that are prime to D, at least all those up to D / 2. Each takes a register. */
  readonly babies: readonly number[];
}

/** Going from one power x^(n^2) to the next: two products, and the half of one that makes a multiplier. */
const PRODUCTS_A_MOVE = 2.5;
/** More would pair hardly any more primes. */
const MOST_BABIES = 2048;
const STRIDE_PRIMES = [2, 3, 5, 7, 11, 13];
const STRIDES = [6, 12, 18, 30, 60, 90, 120, 210, 420, 630, 840, 1050, 1260, 2310, 4620, 6930, 9240, 13_860];

const primesOf = (stride: number): number[] => STRIDE_PRIMES.filter((prime) => stride % prime === 0);

function productsOf(from: number, to: number, stride: number, babyCount: number, share: number): number {
  const logarithm = Math.log((from + to) / 2);
  // A prime has so many possible partners that are prime, and is then left alone about once in that number plus one.
  const partners = (2 * babyCount) / (stride * share) / (share * logarithm);
  const forPrimes = (((to - from) / logarithm) * (1 + 1 / (1 + partners))) / 2;
  // The babies' walk visits a third of all numbers, and the check takes a product for each baby.
  return forPrimes + PRODUCTS_A_MOVE * ((to - from) / stride + babyCount / share / 3) + babyCount;
}

/** The cheapest shape for the primes above `from` and up to `to`, with room for `mostBabies`. */
export function shapeFor(from: number, to: number, mostBabies: number): Shape {
  const room = Math.max(1, Math.min(mostBabies, MOST_BABIES));
  let best = { stride: 6, count: 1, products: Number.POSITIVE_INFINITY };
  for (const stride of STRIDES) {
    const primes = primesOf(stride);
    if (primes.some((prime) => prime > from)) continue;
    const share = primes.reduce((left, prime) => left * (1 - 1 / prime), 1);
    for (let count = Math.round((stride * share) / 2); count <= room; count++) {
      const products = productsOf(from, to, stride, count, share);
      if (products < best.products) best = { stride, count, products };
    }
  }
  const [primes, babies] = [primesOf(best.stride), [] as number[]];
  for (let j = 1; babies.length < best.count; j += 2) if (primes.every((prime) => j % prime)) babies.push(j);
  return { stride: best.stride, babies };
}

/** The giants that are nearest to the ends of a range, as multiples of the stride. */
export const giantsOf = ({ stride }: Shape, from: number, to: number): { first: number; last: number } => ({
  first: Math.round((from + 1) / stride),
  last: Math.round(to / stride),
});

/**
 * For each giant in turn, the places among the babies of those to use with it. Together they cover every prime above
 * `from` and up to `to`. A prime goes alone only at the last giant that reaches it.
 */
export function* pairings(shape: Shape, from: number, to: number): Generator<number[]> {
  const { stride, babies } = shape;
  const { first, last } = giantsOf(shape, from, to);
  const reach = babies.at(-1) as number;
  const origin = first * stride - reach;
  const isWaiting = new Uint8Array((last - first) * stride + 2 * reach + 1);
  const segments = primeSegments(from, to);
  let listedTo = from;
  for (let giant = first; giant <= last; giant++) {
    while (listedTo <= giant * stride + reach) {
      const { value: primes = [], done } = segments.next() as IteratorResult<number[], undefined>;
      for (const prime of primes) isWaiting[prime - origin] = 1;
      listedTo = done ? Number.POSITIVE_INFINITY : (primes.at(-1) ?? listedTo);
    }
    const middle = giant * stride - origin;
    const nextReached = giant === last ? Number.POSITIVE_INFINITY : middle + stride - reach;
    const places: number[] = [];
    for (let place = 0; place < babies.length; place++) {
      const j = babies[place] as number;
      const [below, above] = [isWaiting[middle - j], isWaiting[middle + j]];
      if ((below && (above || middle - j < nextReached)) || (above && middle + j < nextReached)) {
        places.push(place);
        isWaiting[middle - j] = 0;
        isWaiting[middle + j] = 0;
      }
    }
    yield places;
  }
}
