/**
 * Arithmetic in GF(q^2), for q = 2^61 - 1 and 2^31 - 1. An element is re + i im, where i^2 = -1.
 *
 * Each part is a `Long` of which only the remainder modulo q matters. Sums are left to grow, and are reduced only
 * where their bounds say that they must be. Since 2^bits = 1, a reduction adds the high bits to the low ones.
 */
import { at, type Bounds, isWithin, Long, signed, type Word } from "@mfleet/codegen";

export interface Complex<Part = Long> {
  readonly re: Part;
  readonly im: Part;
}

/** An element that is ready to multiply by: each part is cut into limbs. */
export type Factor = Complex<readonly Word[]>;

export interface Field {
  readonly bits: 31 | 61;
  readonly modulus: bigint;
  /** The longs in which memory keeps an element or a factor. */
  readonly longs: 1 | 2;
  /** Of what `reduce` gives. */
  readonly reduced: Bounds;
  /** Of what `storable` gives. */
  readonly stored: Bounds;
  reduce(x: Long): Long;
  /** Reduces no more than the inputs of a butterfly need. */
  shorten(x: Long): Long;
  /** Reduces no more than memory needs. */
  storable(x: Long): Long;
  /** Adds a multiple of q to the first input of a butterfly, if that makes every output cheaper to reduce. */
  lift(x: Long): Long;
  /** x 2^count, for a count below `bits`. */
  rotate(x: Long, count: Word): Long;
  /** x 2^((bits - 1) / 2), which is x over a square root of 2. */
  overRootOfTwo(x: Long): Long;
  limbsOfFactor(x: Long): Word[];
  ofLimbs(limbs: readonly Word[]): Long;
  /** z w, or z times the conjugate of w. */
  multiply(z: Complex, w: Factor, conjugate?: boolean): Complex;
  /** `bounds` hold for both parts, and lie within `stored`. */
  pack(z: Complex): Long[];
  packedBounds(bounds: Bounds): Bounds;
  unpack(longs: readonly Long[], bounds: Bounds): Complex;
  unpackFactor(longs: readonly Long[]): Factor;
  /** On the host: the words from which `unpackFactor` takes one part, from 0 to below q. */
  wordsOfFactor(x: bigint): number[];
}

export const mapParts = <From, To>({ re, im }: Complex<From>, change: (part: From) => To): Complex<To> => ({
  re: change(re),
  im: change(im),
});

const Q61 = 2n ** 61n - 1n;
const Q31 = 2n ** 31n - 1n;
const ANY_LONG = signed(64);
const ANY_BITS: Bounds = { min: 0n, max: 2n ** 64n - 1n };

/** The same remainder as a signed long, if the bounds are no more than 7q apart. */
function centred(x: Long): Long {
  const { min, max } = x.value;
  return isWithin(x.value, ANY_LONG) ? x : x.plus(-BigInt(Math.round(Number(min + max) / 2 ** 62)) * Q61);
}

/** x 2^30 + addend, where the addend is still to be made from the part of x that wraps round. */
const timesTwoTo30 = (x: Long, addTo: (wrapped: Long) => Long): Long =>
  Long.product(x.lowWord(31), 2 ** 30, addTo(x.shiftRight(31)));

/** x = low + high 2^lowBits, with 61 bits between them. The few bits above those are added to `low`. */
function limbsOf(lazy: Long, lowBits: number): [low: Word, high: Word] {
  const x = centred(lazy);
  return [x.lowWord(lowBits).plus(x.highWord().shiftRight(29)), x.shiftRight(lowBits).lowWord(61 - lowBits)];
}

/** Limbs about 0 halve the products, so that four of them fit a signed long. */
const FACTOR_OFFSETS = [2 ** 30, 2 ** 29] as const;
const FACTOR_OFFSET = BigInt(FACTOR_OFFSETS[0]) + (BigInt(FACTOR_OFFSETS[1]) << 31n);
const REDUCED_61: Bounds = { min: -4n, max: Q61 + 3n };

function reduce61(lazy: Long): Long {
  if (isWithin(lazy.value, REDUCED_61)) return lazy;
  const x = centred(lazy);
  return x.lowBits(61).plus(x.shiftRight(61));
}

/** Signed, with room for the sum of seven reduced numbers. */
export const FIELD_61: Field = {
  bits: 61,
  modulus: Q61,
  longs: 2,
  reduced: REDUCED_61,
  stored: ANY_LONG,
  reduce: reduce61,
  shorten: (x) => (x.value.max - x.value.min < Q61 + Q61 / 16n ? x : reduce61(x)),
  storable: centred,
  lift: (x) => x,
  rotate(lazy, count) {
    const x = centred(lazy);
    return x
      .shiftLeft(count)
      .lowBits(61)
      .plus(x.shiftRight(count.times(-1).plus(61)));
  },
  overRootOfTwo: (x) => timesTwoTo30(centred(x), (wrapped) => wrapped),
  limbsOfFactor: (x) => limbsOf(x.plus(FACTOR_OFFSET), 31).map((limb, index) => limb.minus(at(FACTOR_OFFSETS, index))),
  ofLimbs: (limbs) =>
    Long.of(at(limbs, 1))
      .shiftLeft(31)
      .plus(Long.of(at(limbs, 0))),
  /** (a0 + a1 2^30)(w0 + w1 2^31) = a0 w0 + a1 w1 + (2 a0 w1 + a1 w0) 2^30, since 2^61 = 1. */
  multiply(z, w, conjugate = false) {
    const a = mapParts(z, (x): readonly Word[] => limbsOf(x, 30));
    const crossed = mapParts(w, (limbs) => [at(limbs, 1).shiftLeft(1), at(limbs, 0)]);
    const sumOfProducts = (limbs: readonly Word[], by: Factor, start: Long | bigint): Long =>
      [...by.re, ...by.im].reduce((sum, limb, index) => Long.product(at(limbs, index), limb, sum), start) as Long;
    return mapParts(
      termsOf(a, conjugate, (limb, index) => limb.times(-1).plus(2 ** (30 + index) - 1)),
      (limbs) => timesTwoTo30(sumOfProducts(limbs, crossed, 0n), (wrapped) => sumOfProducts(limbs, w, wrapped)),
    );
  },
  pack: ({ re, im }) => [re, im],
  packedBounds: (bounds) => bounds,
  unpack: (longs, bounds) => ({ re: at(longs, 0).readAs(bounds), im: at(longs, 1).readAs(bounds) }),
  unpackFactor: (longs) =>
    mapParts({ re: at(longs, 0), im: at(longs, 1) }, (long) =>
      long.words().map((limb, index) => limb.readAs(signed(31 - index))),
    ),
  wordsOfFactor(x) {
    const shifted = (x + FACTOR_OFFSET) % Q61;
    return [Number(shifted & Q31) - FACTOR_OFFSETS[0], Number(shifted >> 31n) - FACTOR_OFFSETS[1]];
  },
};

/**
 * For each part of a product, the limbs that go with the factor's real part, and then those for its imaginary part.
 * `negate` takes a number from a multiple of q. Given a plain minus, NVIDIA's assembler splits a wide product in two.
 */
function termsOf({ re, im }: Factor, conjugate: boolean, negate: (limb: Word, index: number) => Word): Factor {
  return conjugate
    ? { re: [...re, ...im], im: [...im, ...re.map(negate)] }
    : { re: [...re, ...im.map(negate)], im: [...im, ...re] };
}

const REDUCED_31: Bounds = { min: 0n, max: Q31 + 2n ** 24n };

/** The same remainder modulo 2^31 - 1, in 34 bits, since 2^32 = 2. */
export const halved = (x: Long): Long => Long.of(x.highWord()).shiftLeft(1).plus(Long.of(x.lowWord()));

function reduce31(lazy: Long): Long {
  if (isWithin(lazy.value, REDUCED_31)) return lazy;
  const short =
    isWithin(lazy.value, signed(55)) || isWithin(lazy.value, { min: 0n, max: 2n ** 55n }) ? lazy : halved(lazy);
  const { min } = short.value;
  const x = min < 0n ? short.plus((1n - min / Q31) * Q31) : short;
  return Long.of(x.lowWord(31).plus(x.shiftRight(31).toWord()));
}

/** Unsigned. A reduced number is one word, and sums of them have room to spare. */
export const FIELD_31: Field = {
  bits: 31,
  modulus: Q31,
  longs: 1,
  reduced: REDUCED_31,
  stored: REDUCED_31,
  reduce: reduce31,
  shorten: (x) => x,
  storable: reduce31,
  // No output of a butterfly is then negative.
  lift: (x) => x.plus(Q31 << 22n),
  rotate: (x, count) => halved(reduce31(x).shiftLeft(count)),
  overRootOfTwo: (x) => x.shiftLeft(15),
  limbsOfFactor: (x) => [reduce31(x).toWord()],
  ofLimbs: (limbs) => Long.of(at(limbs, 0)),
  multiply(z, w, conjugate = false) {
    const a = mapParts(z, FIELD_31.limbsOfFactor);
    return mapParts(
      termsOf(a, conjugate, (limb) => limb.times(-1).plus(2 * Number(Q31))),
      (limbs) => halved(Long.product(at(limbs, 0), at(w.re, 0), Long.product(at(limbs, 1), at(w.im, 0)))),
    );
  },
  pack: ({ re, im }) => [Long.join(re.toWord(), im.toWord())],
  packedBounds: () => ANY_BITS,
  unpack(longs, bounds) {
    const [re, im] = at(longs, 0).words();
    return mapParts({ re, im }, (word) => Long.of(word.readAs(bounds)));
  },
  unpackFactor: (longs) => mapParts(FIELD_31.unpack(longs, REDUCED_31), (part) => [part.toWord()]),
  wordsOfFactor: (x) => [Number(x)],
};

/** The longer first, while a lane has the most registers to spare. */
export const FIELDS = [FIELD_61, FIELD_31] as const;

/** Whether sums and differences of the two could still be reduced. */
const haveRoom = (a: Long, b: Long): boolean => a.value.max - a.value.min + b.value.max - b.value.min <= 7n * Q61;

/** The same two numbers, reduced as far as their sum and difference need. */
function withRoom(field: Field, a: Long, b: Long): [Long, Long] {
  if (haveRoom(a, b)) return [a, b];
  const isFirstWider = a.value.max - a.value.min > b.value.max - b.value.min;
  return isFirstWider ? withRoom(field, field.reduce(a), b) : withRoom(field, a, field.reduce(b));
}

export function sumAndDifference(field: Field, first: Long, second: Long): [sum: Long, difference: Long] {
  const [a, b] = withRoom(field, first, second);
  return [a.plus(b), a.minus(b)];
}

export const factorOf = (field: Field, z: Complex): Factor => mapParts(z, field.limbsOfFactor);
